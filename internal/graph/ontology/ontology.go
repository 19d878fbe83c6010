// Package ontology has the built-in upper ontology: a Turtle module for each
// question that can be asked of an event, and a bridge that links them.
package ontology

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// Namespace holds the terms of all modules.
	Namespace = "https://github.com/weir-cep/weir/ontology#"
	// Detections holds the types and fields of detections, and the detections themselves.
	Detections = "https://github.com/weir-cep/weir/detection#"

	scheme = "weir:"
	bridge = "bridge"
)

//go:embed *.ttl
var files embed.FS

var modules = []string{"event", "time", "space", "situation", "action", "agent", "process", bridge}

// IsModule reports whether a graph's name, such as "weir:event", is not a file's.
func IsModule(name string) bool { return strings.HasPrefix(name, scheme) }

// Open returns a module's Turtle. That of the bridge includes all that it links.
func Open(name string) (io.Reader, error) {
	wanted := strings.TrimPrefix(name, scheme)
	if !slices.Contains(modules, wanted) {
		return nil, fmt.Errorf("there is no module %s; choose from %s%s", name, scheme, strings.Join(modules, ", "+scheme))
	}
	var all []byte
	for _, module := range modules {
		if module == wanted || wanted == bridge {
			text, err := files.ReadFile(module + ".ttl")
			if err != nil {
				return nil, err
			}
			all = append(all, text...)
		}
	}
	return strings.NewReader(string(all)), nil
}
