package rdf

import (
	"regexp"
	"strings"
)

// IsAbsolute reports whether an IRI begins with a scheme.
func IsAbsolute(iri string) bool {
	for i := range len(iri) {
		switch c := iri[i]; {
		case 'a' <= c|0x20 && c|0x20 <= 'z':
		case i > 0 && ('0' <= c && c <= '9' || c == '+' || c == '-' || c == '.'):
		default:
			return c == ':' && i > 0
		}
	}
	return false
}

// iriParts splits an IRI into scheme, authority, path, query and fragment,
// each with its delimiter.
var iriParts = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$`)

// Resolve resolves ref against base as RFC 3986 does, or leaves it if there is
// no base. Package net/url would also escape and normalise, changing the IRI.
func Resolve(base, ref string) string {
	if base == "" || IsAbsolute(ref) {
		return ref
	}
	b, r := iriParts.FindStringSubmatch(base), iriParts.FindStringSubmatch(ref)
	authority, path, query := b[2], r[3], r[4]
	switch {
	case r[2] != "":
		authority = r[2]
	case path == "":
		if query == "" {
			query = b[4]
		}
		return b[1] + authority + b[3] + query + r[5]
	case path[0] == '/':
	case authority != "" && b[3] == "":
		path = "/" + path
	default:
		path = b[3][:strings.LastIndexByte(b[3], '/')+1] + path
	}
	return b[1] + authority + removeDots(path) + query + r[5]
}

func removeDots(path string) string {
	var kept []string
	segments := strings.Split(path, "/")
	for i, s := range segments {
		if s != "." && s != ".." {
			kept = append(kept, s)
			continue
		}
		if s == ".." && (len(kept) > 1 || len(kept) == 1 && kept[0] != "") {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return strings.Join(kept, "/")
}
