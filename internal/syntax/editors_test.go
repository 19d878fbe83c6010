package syntax

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// parserKeywords returns the listed keywords, and those that the parser asks for by name.
func parserKeywords(t *testing.T) []string {
	words := slices.Concat(declKeywords, reserved, rangeKeywords, windowKeywords, policies, relations, []string{"null", "true", "false"})
	for op := range maps.Keys(precedences) {
		words = append(words, string(op))
	}
	for _, c := range combinators {
		words = append(words, string(c.op))
	}
	// The parser finds these with `is`, which is not searched: it also looks for other languages' words.
	words = append(words, "any", "clock", "format", "unit")
	call := regexp.MustCompile(`p\.(?:(?:accept|expect)\(|keyword\("[^"]*", )("[^)]*)\)`)
	for _, source := range read(t, "*.go") {
		for _, found := range call.FindAllStringSubmatch(source.Text, -1) {
			words = append(words, strings.Split(strings.ReplaceAll(found[1], `"`, ""), ", ")...)
		}
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" || wordLength(word) != len(word) })
	slices.Sort(words)
	return slices.Compact(words)
}

func TestTheEditorGrammarHasTheParsersKeywords(t *testing.T) {
	type rule struct {
		Name, Match string
		Patterns    []rule
	}
	var grammar struct{ Repository map[string]rule }
	if err := json.Unmarshal([]byte(read(t, "../../editors/vscode/weir.tmLanguage.json")[0].Text), &grammar); err != nil {
		t.Fatal(err)
	}
	var got []string
	alternatives := regexp.MustCompile(`\(([a-z_|]+)\)`)
	for _, r := range append(grammar.Repository["keyword"].Patterns, grammar.Repository["declaration"]) {
		if r.Name != "support.type.weir" { // types are the checker's words
			got = append(got, strings.Split(alternatives.FindStringSubmatch(r.Match)[1], "|")...)
		}
	}
	slices.Sort(got)
	if want := parserKeywords(t); !slices.Equal(got, want) {
		t.Errorf("the grammar has\n%v\nand the parser\n%v", got, want)
	}
}
