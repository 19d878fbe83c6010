// Package sparql parses the blocks of the rule language that speak of the
// graph: group patterns in a subset of SPARQL 1.1, and templates of triples.
// In both, $a.field and $name are parameters: values that a match supplies.
package sparql

import "github.com/weir-cep/weir/internal/graph/rdf"

// A Span is a range of bytes in the parsed text.
type Span struct{ Offset, End int }

// A Pattern is the block of a `know` or `not know`.
type Pattern struct {
	Names
	Group *Group
}

// A Template is the block of an `insert`, `delete`, `graph` or `graph for`.
// Its triples have no paths.
type Template struct {
	Names
	Triples []Triple
}

// Names lists what a block refers to, each once, in order of first appearance
// and with the place of that appearance.
type Names struct {
	Vars   []Var
	Params []Param
	// Blanks has the place of each blank node. In a pattern, one acts as a
	// variable that nothing outside can see.
	Blanks   []Span
	Mentions []Mention
}

// A Var is a ?variable.
type Var struct {
	Span
	// Name is without the question mark.
	Name string
	// Binds reports whether a solution can give it a value. It is false in a
	// template, and for one that occurs only in expressions, EXISTS or MINUS.
	Binds bool
}

// A Param is a $ path: {"a", "field"} for $a.field.
type Param struct {
	Span
	Path []string
}

// A Mention is an IRI used as a predicate, or as a class: the object of `a`.
type Mention struct {
	Span
	IRI   string
	Class bool
}

// A NodeKind says what a Node is.
type NodeKind uint8

// The kinds of node.
const (
	Constant  NodeKind = iota // Term
	Variable                  // Vars[Index]
	Parameter                 // Params[Index]
	Blank                     // Blanks[Index]
	Route                     // Path; only as a predicate
)

// A Node is one of the three places of a triple.
type Node struct {
	Span
	Kind  NodeKind
	Term  rdf.Term
	Index int
	Path  *Path
}

// A Triple is a triple pattern, or one triple of a template.
type Triple struct{ S, P, O Node }

// A PathOp says how a Path is made.
type PathOp uint8

// The forms of a property path.
const (
	Link        PathOp = iota // IRI
	Inverse                   // ^Parts[0]
	Sequence                  // Parts[0]/Parts[1]/...
	Alternative               // Parts[0]|Parts[1]|...
	ZeroOrOne                 // Parts[0]?
	ZeroOrMore                // Parts[0]*
	OneOrMore                 // Parts[0]+
	Except                    // one step forward by any predicate but the Links in Parts
)

// A Path is a property path.
type Path struct {
	Op    PathOp
	IRI   string
	Parts []*Path
}

// A Group is what stands between two braces. Its filters hold for all of it.
type Group struct {
	Elements []Element
	Filters  []*Expr
}

// An Element is a Basic, Union, Optional, Minus, Bind or Values.
type Element interface{ element() }

// Basic is a run of triple patterns.
type Basic []Triple

// Union is the solutions of each group. A group on its own is a Union of one.
type Union []*Group

// Optional extends a solution by Group where it can.
type Optional struct{ Group *Group }

// Minus drops the solutions that agree with one of Group.
type Minus struct{ Group *Group }

// Bind gives Vars[Var] the value of Expr.
type Bind struct {
	Expr *Expr
	Var  int
}

// Values is a table of solutions. A cell is a constant, the zero constant for
// UNDEF, or a parameter.
type Values struct {
	Vars []int
	Rows [][]Node
}

func (Basic) element()    {}
func (Union) element()    {}
func (Optional) element() {}
func (Minus) element()    {}
func (Bind) element()     {}
func (Values) element()   {}

// An Expr is an expression of FILTER or BIND.
type Expr struct {
	// Op is "" for a Leaf, "EXISTS" for a Group, or else what is applied to Args:
	// an operator, "IN", a function's name in upper case, or a cast's datatype.
	// A negation is spelled with "!", and a sign as a sum with zero.
	Op    string
	Leaf  Node
	Args  []*Expr
	Group *Group
}
