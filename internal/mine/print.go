package mine

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/syntax"
)

// newKind takes a kind's value as the Feeder writes it.
func (m *Miner) newKind(t *check.Type, text string) *kind {
	k := &kind{typ: t}
	i := t.Index(m.Kind)
	if i < 0 {
		return k
	}
	switch t.Fields[i].Type.Kind {
	case event.Int:
		n, _ := strconv.ParseInt(text, 10, 64) // it was written from one
		k.value = event.OfInt(n)
	case event.Bool:
		k.value = event.OfBool(text == "true")
	default:
		k.value = event.OfString(strings.Clone(text))
	}
	return k
}

func (m *Miner) operand(k int) string {
	kind := m.kinds[k]
	if kind.value.IsNull() {
		return spell(kind.typ.Name)
	}
	return fmt.Sprintf("%s(%s == %s)", spell(kind.typ.Name), spell(m.Kind), kind.value)
}

func (m *Miner) print(sequences []*sequence, expectations []*expectation) string {
	var out strings.Builder
	taken := map[string]bool{}
	by, emit := "", ""
	if m.By != "" {
		by, emit = "  by "+spell(m.By)+"\n", "  emit "+spell(m.By)+"\n"
		if m.By == "type" || m.By == "time" || m.By == "start" || strings.HasPrefix(m.By, "@") {
			emit = "  emit key: " + spell(m.By) + "\n"
		}
	}
	for _, q := range sequences {
		t := q.tallies[q.bound]
		var operands, words []string
		for _, k := range q.kinds {
			operands, words = append(operands, m.operand(k)), append(words, m.word(k))
		}
		fmt.Fprintf(&out, "# support %d, confidence %.3f, lift %.1f\n", t.support, t.confidence(), t.lift())
		fmt.Fprintf(&out, "detect %s {\n  on %s\n%s  within %s\n  consume continuous\n%s}\n\n",
			m.freeName(strings.Join(words, "Then"), taken), strings.Join(operands, "\n    then "), by, syntax.FormatDuration(t.within), emit)
	}
	for _, x := range expectations {
		fmt.Fprintf(&out, "# support %d, confidence %.3f, lift %.1f: the exceptions to an expectation that held %d times\n",
			x.violated, float64(x.kept)/float64(x.kept+x.violated), x.lift(), x.kept)
		fmt.Fprintf(&out, "detect %s {\n  on %s\n%s  without %s for %s\n%s}\n\n",
			m.freeName(m.word(x.first)+"Without"+m.word(x.second), taken), m.operand(x.first), by, m.operand(x.second), syntax.FormatDuration(x.within), emit)
	}
	return out.String()
}

// word returns a kind as a part of a rule's name.
func (m *Miner) word(k int) string {
	const longest = 30
	var word []rune
	for _, part := range strings.FieldsFunc(m.kinds[k].String(), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		word = append(word, []rune(strings.ToUpper(part[:1])+part[1:])...)
	}
	if len(word) == 0 || unicode.IsDigit(word[0]) {
		word = append([]rune("Kind"), word...)
	}
	return string(word[:min(len(word), longest)])
}

// freeName returns a name that no type of the program has, and adds it to taken.
func (m *Miner) freeName(stem string, taken map[string]bool) string {
	name := stem
	for n := 2; taken[name] || slices.ContainsFunc(m.program.Types, func(t *check.Type) bool { return t.Name == name }); n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	if taken != nil {
		taken[name] = true
	}
	return name
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// spell puts a name in backticks unless it can stand without.
func spell(name string) string {
	_, problems := syntax.Parse(&syntax.Source{Text: fmt.Sprintf("detect R { on T(%[1]s == 1) by %[1]s emit %[1]s }", name)})
	if plainName.MatchString(name) && len(problems) == 0 && !slices.Contains([]string{"true", "false", "null"}, name) {
		return name
	}
	return "`" + name + "`"
}
