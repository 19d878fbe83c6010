// Package rdf defines RDF terms and how they correspond to weir's values.
package rdf

import (
	"fmt"
	"strings"
)

// A Term is an IRI, a blank node or a literal. Equal terms compare equal with
// ==. The zero Term stands for no term, as null does for no value.
type Term struct {
	// Text is an IRI, a blank node's label with its "_:", or a lexical form.
	Text string
	// Type is Resource for an IRI or a blank node. For a literal it is the
	// datatype's IRI, or "@" and the language in lower case.
	Type string
}

// Resource is the Type of IRIs and blank nodes.
const Resource = "<>"

// A Triple is one fact.
type Triple struct{ S, P, O Term }

// IRI returns the IRI whose full text is s.
func IRI(s string) Term { return Term{s, Resource} }

// Blank returns the blank node with that label.
func Blank(label string) Term { return Term{"_:" + label, Resource} }

// String returns s as a plain literal.
func String(s string) Term { return Term{s, XSDString} }

// Tagged returns s as a literal in a language.
func Tagged(s, lang string) Term { return Term{s, "@" + strings.ToLower(lang)} }

// IsZero reports whether t is no term.
func (t Term) IsZero() bool { return t.Type == "" }

// IsBlank reports whether t is a blank node.
func (t Term) IsBlank() bool { return t.Type == Resource && strings.HasPrefix(t.Text, "_:") }

// IsIRI reports whether t is an IRI.
func (t Term) IsIRI() bool { return t.Type == Resource && !strings.HasPrefix(t.Text, "_:") }

// IsLiteral reports whether t is a literal.
func (t Term) IsLiteral() bool { return t.Type != Resource && t.Type != "" }

// Lang returns a literal's language, or "".
func (t Term) Lang() string {
	if lang, ok := strings.CutPrefix(t.Type, "@"); ok {
		return lang
	}
	return ""
}

// Clone returns a copy of t that borrows nothing.
func (t Term) Clone() Term {
	switch t.Type {
	case Resource:
		t.Type = Resource
	case XSDString:
		t.Type = XSDString
	default:
		t.Type = strings.Clone(t.Type)
	}
	t.Text = strings.Clone(t.Text)
	return t
}

// Append appends t as N-Triples, which is also Turtle and SPARQL. Whatever its
// text, what is appended cannot be read as more than one term.
func (t Term) Append(dst []byte) []byte {
	switch {
	case t.IsZero():
		return append(dst, "UNDEF"...)
	case t.IsBlank():
		return appendLabel(append(dst, "_:"...), t.Text[2:])
	case t.IsIRI():
		return appendIRI(dst, t.Text)
	}
	dst = appendQuoted(dst, t.Text)
	switch {
	case t.Type == XSDString:
		return dst
	case t.Lang() != "":
		return appendLabel(append(dst, '@'), t.Lang())
	}
	return appendIRI(append(dst, "^^"...), t.Type)
}

// String returns t as N-Triples.
func (t Term) String() string { return string(t.Append(nil)) }

// String returns t as a line of N-Triples, without the line break.
func (t Triple) String() string { return fmt.Sprintf("%s %s %s .", t.S, t.P, t.O) }

// appendIRI percent-encodes what an IRI cannot hold. A \u escape would not do:
// SPARQL undoes those before it parses.
func appendIRI(dst []byte, iri string) []byte {
	dst = append(dst, '<')
	for _, c := range []byte(iri) {
		if c <= ' ' || strings.IndexByte("<>\"{}|^`\\", c) >= 0 {
			dst = fmt.Appendf(dst, "%%%02X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '>')
}

func appendLabel(dst []byte, label string) []byte {
	for i, c := range []byte(label) {
		if letter := c | 0x20; 'a' <= letter && letter <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-' && i > 0 {
			dst = append(dst, c)
		} else {
			dst = fmt.Appendf(dst, "_x%02X", c)
		}
	}
	return dst
}

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(s) {
		if i := strings.IndexByte("\"\\\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\nrt`[i])
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
