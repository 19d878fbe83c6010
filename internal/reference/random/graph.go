package random

import (
	"fmt"
	"slices"
	"strings"
)

const namespace = "http://example.org/"

var nodes = []string{"x", "y", "z", "u"}

var axioms = []string{
	"ex:Huge rdfs:subClassOf ex:Big", "ex:Big owl:equivalentClass ex:Small", "ex:q rdfs:subPropertyOf ex:p",
	"ex:r owl:equivalentProperty ex:q", "ex:p a owl:TransitiveProperty", "ex:q a owl:SymmetricProperty",
	"ex:q owl:inverseOf ex:p", "ex:q rdfs:domain ex:Huge", "ex:p rdfs:range ex:Big", "ex:z owl:sameAs ex:u",
}

func (g *generator) node() string { return "ex:" + g.pick(nodes...) }

func (g *generator) predicate() string { return g.pick("ex:p", "ex:p", "ex:p", "ex:q", "ex:q", "ex:r") }

func (g *generator) facts() string {
	text := "graph {\n"
	for range g.between(2, 7) {
		text += optionalLine("%s %s %s .", g.node(), g.predicate(), g.node())
	}
	for _, node := range nodes {
		text += optionalLine("ex:%s a %s ; ex:size %d .", node, g.pick("ex:Big", "ex:Huge", "ex:Small"), g.IntN(4))
	}
	for _, axiom := range slices.Concat(axioms, []string{"ex:r owl:propertyChainAxiom (ex:p ex:q)"}) {
		if g.chance(12) {
			text += optionalLine("%s .", axiom)
		}
	}
	text += "}\n"
	if g.chance(20) {
		text += optional("%s r in T { $r.node ex:size $r.n }\n", g.use("graph for"))
	}
	return text
}

// churn writes, for some programs, rules that keep inserting and deleting the
// same few triples, and one that shows what the graph then says.
func (g *generator) churn() string {
	if g.chance(40) {
		return ""
	}
	text := ""
	for i := range g.between(1, 3) {
		r := &rule{generator: g, nodes: []string{"e.node"}}
		triple := r.triple()
		for _, verb := range []string{"insert", "delete"} {
			text += optional("define U%s%d { on e: %s(%s)  %[1]s { %[5]s } }\n", verb, i, g.pick(inputs...), r.ownCondition(), triple)
		}
	}
	shown := g.pick("?s ex:p ?o", "?s ex:q ?o", "?s ex:r ?o", "?s a ex:Big ; ex:size ?o", "$e.node ex:p+ ?s . ?s ex:size ?o")
	return text + optional("detect Shown { on e: %s  know { %s }  emit s: ?s, o: ?o }\n", g.pick(inputs...), shown)
}

// parameter returns a node of the match, or one that an earlier block found.
func (r *rule) parameter() string {
	if len(r.variables) > 0 && r.chance(35) {
		return r.pick(r.variables...)
	}
	return "$" + r.pick(r.nodes...)
}

// size returns an int of the match.
func (r *rule) size() string { return "$" + strings.Replace(r.pick(r.nodes...), ".node", ".n", 1) }

func (r *rule) path() string {
	p, q := r.predicate(), r.predicate()
	return r.pick(p, p, p, p, "^"+p, p+"+", p+"*", p+"?", "("+p+"/"+q+")+", p+"/"+q, "("+p+"|^"+q+")")
}

func (r *rule) know() string {
	if r.chance(25) {
		return optionalLine("%s { %s }", r.use("not know"), r.pick(r.test(), r.parameter()+" "+r.path()+" ?own"))
	}
	r.use("know")
	if r.chance(40) {
		return optionalLine("know { %s }", r.test())
	}
	v, size := r.newName("?m"), r.newName("?s")
	text := fmt.Sprintf("%s %s %s .", r.parameter(), r.path(), v)
	if r.chance(15) {
		text = fmt.Sprintf("{ %s } UNION { %s ex:q %s }", text, v, r.parameter())
	}
	more := r.pick("", "",
		fmt.Sprintf("%s %s %s .", r.parameter(), r.path(), v),
		v+" a ex:Big .",
		fmt.Sprintf("%s ex:size %s FILTER(%[2]s > 0)", v, size),
		fmt.Sprintf("OPTIONAL { %s ex:q %s }", v, size),
		fmt.Sprintf("MINUS { %s a ex:Huge }", v),
		fmt.Sprintf("VALUES %s { %s %s }", v, r.node(), r.node()),
		fmt.Sprintf("BIND(%s AS %s)", v, size),
		fmt.Sprintf("FILTER(%s != %s)", v, r.parameter()),
		fmt.Sprintf("%s ex:size %s .", v, r.size()),
		fmt.Sprintf("%s %s %s .", v, r.path(), size),
		fmt.Sprintf("FILTER NOT EXISTS { %s ex:q %s }", v, r.node()),
	)
	r.variables = append(r.variables, v)
	if r.chance(60) {
		r.details = append(r.details, v)
	}
	if r.chance(30) {
		r.texts = append(r.texts, fmt.Sprintf(`replace(string(%s), %q, "")`, v, namespace))
	}
	if strings.Contains(more, size) && r.chance(60) {
		r.details = append(r.details, size)
	}
	return optionalLine("know { %s %s }", text, optional("%s", more))
}

// test returns a pattern with no variables.
func (r *rule) test() string {
	return r.parameter() + " " + r.pick("a ex:Big", "a ex:Big", "ex:size "+r.size(), r.path()+" []", "ex:q [ ex:size "+r.size()+" ]",
		r.path()+" "+r.node(), r.path()+" "+r.parameter(), r.path()+" "+r.parameter())
}

func (r *rule) triple() string {
	if r.chance(15) {
		return r.pick(axioms...)
	}
	link := r.predicate() + " " + r.pick(r.node(), r.parameter())
	return r.parameter() + " " + r.pick(link, link, link, link, "a ex:Huge", "a ex:Big", "ex:size "+r.size(), "owl:sameAs "+r.node())
}

func (r *rule) update() string {
	text := ""
	for range r.between(1, 2) {
		text += optionalLine("%s { %s }", r.use(r.pick("insert", "delete")), r.triple())
	}
	return text
}
