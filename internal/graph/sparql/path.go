package sparql

import (
	"github.com/weir-cep/weir/internal/graph/rdf"
	"github.com/weir-cep/weir/internal/graph/turtle"
)

func (p *parser) pathVerb() (Node, bool) {
	if n, ok := p.name(); ok {
		if p.Is("/") || p.Is("|") || p.Is("*") || p.Is("+") {
			p.Fail("a property path cannot hold a variable or a $ value", "write it as several triples")
		}
		return n, true
	}
	if !p.AtIRI() && !p.IsWord("a") && !p.Is("^") && !p.Is("!") && !p.Is("(") {
		return Node{}, false
	}
	offset := p.Offset()
	path := p.path()
	if path.Op == Link {
		return Node{Span: p.since(offset), Term: rdf.IRI(path.IRI)}, true
	}
	return Node{Span: p.since(offset), Kind: Route, Path: path}, true
}

func (p *parser) path() *Path {
	p.Enter()
	defer p.Leave()
	return p.joined(Alternative, "|", func() *Path { return p.joined(Sequence, "/", p.pathStep) })
}

func (p *parser) joined(op PathOp, mark string, part func() *Path) *Path {
	parts := []*Path{part()}
	for p.Accept(mark) {
		parts = append(parts, part())
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return &Path{Op: op, Parts: parts}
}

func wrap(op PathOp, path *Path) *Path { return &Path{Op: op, Parts: []*Path{path}} }

func (p *parser) pathStep() *Path {
	inverse := p.Accept("^")
	path := p.pathPrimary()
	switch {
	case p.Accept("?"):
		path = wrap(ZeroOrOne, path)
	case p.Accept("*"):
		path = wrap(ZeroOrMore, path)
	case p.Accept("+"):
		path = wrap(OneOrMore, path)
	case p.Is("{"):
		p.Fail("SPARQL 1.1 has no counted paths", "spell out the steps, as in ex:p/ex:p?")
	}
	if inverse {
		return wrap(Inverse, path)
	}
	return path
}

func (p *parser) pathPrimary() *Path {
	switch {
	case p.Accept("("):
		path := p.path()
		p.Expect(")")
		return path
	case p.Accept("!"):
		return p.negatedSet()
	}
	return p.pathLink()
}

func (p *parser) pathLink() *Path {
	p.grow(1)
	if p.Token == turtle.Variable || p.Token == turtle.Parameter {
		p.Fail("a property path cannot hold a variable or a $ value", "write it as several triples")
	}
	n, ok := p.link()
	if !ok {
		p.Expected("a predicate", "")
	}
	return &Path{Op: Link, IRI: n.Term.Text}
}

// negatedSet splits !(a|^b) into !a | ^!b, as the standard defines it.
func (p *parser) negatedSet() *Path {
	forward, backward := &Path{Op: Except}, &Path{Op: Except}
	several := p.Accept("(")
	for more := !several || !p.Is(")"); more; more = several && p.Accept("|") {
		set := forward
		if p.Accept("^") {
			set = backward
		}
		set.Parts = append(set.Parts, p.pathLink())
	}
	if several {
		p.Expect(")")
	}
	switch {
	case backward.Parts == nil:
		return forward
	case forward.Parts == nil:
		return wrap(Inverse, backward)
	}
	return &Path{Op: Alternative, Parts: []*Path{forward, wrap(Inverse, backward)}}
}
