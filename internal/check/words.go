package check

import (
	"fmt"
	"strings"

	"github.com/weir-cep/weir/internal/syntax"
)

// brief returns what the author wrote, on one short line.
func brief(n syntax.Node) string {
	const most = 40
	text := n.Pos().Text()
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 10*most)]), " "))
	if len(runes) > most {
		return string(runes[:most-3]) + "..."
	}
	return string(runes)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// listed joins names as in "`a`, `b` or `c`".
func listed(names []string, conjunction string) string {
	const most = 12
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, "`"+name+"`")
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("%d more", len(names)-most))
	}
	if len(quoted) < 2 {
		return strings.Join(quoted, "")
	}
	return fmt.Sprintf("%s %s %s", strings.Join(quoted[:len(quoted)-1], ", "), conjunction, quoted[len(quoted)-1])
}

func fieldList(names []string) string {
	switch len(names) {
	case 0:
		return "no fields"
	case 1:
		return "only the field " + listed(names, "")
	}
	return "the fields " + listed(names, "and")
}
