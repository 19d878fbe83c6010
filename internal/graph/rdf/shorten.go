package rdf

import "strings"

// Shorten returns t as Turtle for people: a number or a bool bare, and an IRI
// with the prefix that covers most of it. The keys of prefixes have no colon.
func (t Term) Shorten(prefixes map[string]string) string {
	switch {
	case t.IsIRI():
		best, local := "", t.Text
		for prefix, namespace := range prefixes {
			rest, ok := strings.CutPrefix(t.Text, namespace)
			if ok && isPlainLocal(rest) && (len(rest) < len(local) || rest == local && prefix < best) {
				best, local = prefix, rest
			}
		}
		if local != t.Text {
			return best + ":" + local
		}
	case t.Type == XSDInteger || t.Type == XSDBoolean || t.Type == XSDDouble:
		if v := t.scalar(); !v.IsNull() && Of(v) == t {
			return t.Text
		}
		fallthrough
	case t.IsLiteral() && t.Type != XSDString && t.Lang() == "":
		return String(t.Text).String() + "^^" + IRI(t.Type).Shorten(prefixes)
	}
	return t.String()
}

// isPlainLocal reports whether text can follow a prefix without an escape.
func isPlainLocal(text string) bool {
	for i, c := range []byte(text) {
		letter, inner := c|0x20, i > 0 && (c == '-' || c == '.' && i < len(text)-1)
		if (letter < 'a' || letter > 'z') && (c < '0' || c > '9') && c != '_' && !inner {
			return false
		}
	}
	return true
}
