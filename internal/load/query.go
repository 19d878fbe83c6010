package load

import (
	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/graph/sparql"
	"github.com/weir-cep/weir/internal/syntax"
)

// Pattern parses what could stand in a `know` block, with the program's prefixes,
// and warns of what its graph never mentions. It is nil after an error.
func (p *Program) Pattern(source *syntax.Source) (_ *sparql.Pattern, diagnostics syntax.Diagnostics) {
	know := &check.Know{Block: syntax.Span{Source: source, To: len(source.Text)}}
	pattern, err := sparql.ParsePattern(source.Text, p.Plan.Program.Prefixes)
	switch {
	case err != nil:
		diagnostics.Errorf(know.SpanOf(sparql.Span{Offset: err.Offset, End: err.End}), "graph-syntax", "%s", err.Cause).Fix = err.Fix
		return nil, diagnostics
	case len(pattern.Params) > 0:
		diagnostics.Errorf(know.SpanOf(pattern.Params[0].Span), "graph-syntax", "there is no match here to take a $ value from").
			WithFix("write the value, or a ?variable")
		return nil, diagnostics
	}
	know.Pattern = pattern
	p.newVocabulary().checkMentions(know, &diagnostics)
	return pattern, diagnostics
}
