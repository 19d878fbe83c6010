package random

import (
	"fmt"
	"strings"
)

const namespace = "http://example.org/"

var nodes = []string{"x", "y", "z", "u"}

func (g *generator) node() string { return "ex:" + g.pick(nodes...) }

func (g *generator) predicate() string { return g.pick("ex:p", "ex:p", "ex:q") }

func (g *generator) facts() string {
	text := "graph {\n"
	for range g.between(2, 7) {
		text += optionalLine("%s %s %s .", g.node(), g.predicate(), g.node())
	}
	for _, node := range nodes {
		text += optionalLine("ex:%s a %s ; ex:size %d .", node, g.pick("ex:Big", "ex:Huge", "ex:Small"), g.IntN(4))
	}
	for _, axiom := range []string{
		"ex:Huge rdfs:subClassOf ex:Big", "ex:q rdfs:subPropertyOf ex:p", "ex:p a owl:TransitiveProperty",
		"ex:q a owl:SymmetricProperty", "ex:q owl:inverseOf ex:p", "ex:q rdfs:domain ex:Huge", "ex:p rdfs:range ex:Big",
		"ex:z owl:sameAs ex:u",
	} {
		if g.chance(15) {
			text += optionalLine("%s .", axiom)
		}
	}
	text += "}\n"
	if g.chance(20) {
		text += optional("%s r in T { $r.node ex:size $r.n }\n", g.use("graph for"))
	}
	return text
}

func (r *rule) parameter() string { return "$" + r.pick(r.nodes...) }

func (r *rule) path() string {
	p, q := r.predicate(), r.predicate()
	return r.pick(p, p, p, p, "^"+p, p+"+", p+"*", p+"/"+q, "("+p+"|^"+q+")")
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
		fmt.Sprintf("FILTER NOT EXISTS { %s ex:q %s }", v, r.node()),
	)
	if r.chance(60) {
		r.details = append(r.details, v)
	}
	if strings.Contains(more, size) && r.chance(60) {
		r.details = append(r.details, size)
	}
	return optionalLine("know { %s %s }", text, optional("%s", more))
}

// test returns a pattern with no variables.
func (r *rule) test() string {
	return r.parameter() + " " + r.pick("a ex:Big", r.path()+" "+r.node(), r.path()+" "+r.parameter(), r.path()+" "+r.parameter())
}

func (r *rule) update() string {
	text := ""
	for range r.between(1, 2) {
		triple := r.pick(r.predicate()+" "+r.pick(r.node(), r.parameter()), r.predicate()+" "+r.parameter(), "a ex:Huge", "a ex:Big")
		text += optionalLine("%s { %s %s }", r.use(r.pick("insert", "delete")), r.parameter(), triple)
	}
	return text
}
