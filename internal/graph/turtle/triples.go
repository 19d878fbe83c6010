package turtle

import "github.com/weir-cep/weir/internal/graph/rdf"

// A Sink receives triples. N is whatever it keeps for a node.
type Sink[N any] interface {
	// Node returns the node for a term whose text is borrowed. A blank node's
	// label means the same node throughout one text.
	Node(rdf.Term) N
	// Fresh returns a new blank node.
	Fresh() N
	Triple(s, p, o N)
}

// Triples reads the grammar that Turtle and SPARQL share: a subject with lists
// of predicates and objects, nested [ ] and collections.
type Triples[N any] struct {
	*Terms
	Sink Sink[N]
	// Verb reads a predicate, and Leaf a subject or object that is not in
	// brackets. Each reports whether one came next.
	Verb, Leaf func() (N, bool)
}

// Statement reads a subject and all that is said of it, up to the dot.
func (p *Triples[N]) Statement() {
	var subject N
	said := false
	switch {
	case p.Is("["):
		subject, said = p.bracketed()
	case p.Is("("):
		subject, said = p.collection(), p.query
	default:
		subject = p.node("a subject")
	}
	if !p.predicates(subject) && !said {
		p.Expected("a predicate", p.hint())
	}
}

// predicates reports whether there were any.
func (p *Triples[N]) predicates(subject N) bool {
	for count := 0; ; count++ {
		verb, ok := p.Verb()
		if !ok {
			return count > 0
		}
		for more := true; more; more = p.Accept(",") {
			p.Sink.Triple(subject, verb, p.node("an object"))
		}
		if !p.Is(";") {
			return true
		}
		for p.Is(";") {
			p.Next()
		}
	}
}

func (p *Triples[N]) node(what string) N {
	switch {
	case p.Is("["):
		n, _ := p.bracketed()
		return n
	case p.Is("("):
		return p.collection()
	}
	n, ok := p.Leaf()
	if !ok {
		p.Expected(what, p.hint())
	}
	return n
}

func (p *Triples[N]) hint() string {
	switch {
	case p.Token != Word:
		return ""
	case p.query:
		return "write ex:name for an IRI, ?name for a variable, or $name for a value of the match"
	}
	return "give a name a prefix, or put text in quotes"
}

func (p *Triples[N]) bracketed() (n N, said bool) {
	p.Enter()
	p.Next()
	n = p.Sink.Fresh()
	said = p.predicates(n)
	p.Expect("]")
	p.Leave()
	return n, said
}

func (p *Triples[N]) collection() N {
	p.Enter()
	defer p.Leave()
	p.Next()
	if p.Accept(")") {
		return p.Sink.Node(rdf.IRI(rdf.Nil))
	}
	first, rest := p.Sink.Node(rdf.IRI(rdf.First)), p.Sink.Node(rdf.IRI(rdf.Rest))
	head := p.Sink.Fresh()
	for cell := head; ; {
		p.Sink.Triple(cell, first, p.node("an item or `)`"))
		if p.Accept(")") {
			p.Sink.Triple(cell, rest, p.Sink.Node(rdf.IRI(rdf.Nil)))
			return head
		}
		next := p.Sink.Fresh()
		p.Sink.Triple(cell, rest, next)
		cell = next
	}
}

// PlainVerb reads an IRI or `a`.
func (p *Triples[N]) PlainVerb() (n N, ok bool) {
	switch {
	case p.AtIRI():
		return p.Sink.Node(rdf.IRI(p.ReadIRI())), true
	case p.Token == Word && p.Text == "a":
		p.Next()
		return p.Sink.Node(rdf.IRI(rdf.Type)), true
	}
	return n, false
}

// PlainLeaf reads an IRI, a blank node's label or a literal.
func (p *Triples[N]) PlainLeaf() (n N, ok bool) {
	if p.Token == Label {
		n = p.Sink.Node(rdf.IRI(p.Text))
		p.Next()
		return n, true
	}
	if t := p.Constant(); !t.IsZero() {
		return p.Sink.Node(t), true
	}
	return n, false
}
