package reference_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/weir-cep/weir/internal/check"
	"github.com/weir-cep/weir/internal/event"
)

func show(program *check.Program, events []event.Event) string {
	var b strings.Builder
	for _, e := range events {
		typ := program.Types[e.Type]
		fmt.Fprintf(&b, "  %s..%s %s {", showInstant(e.Start), showInstant(e.End), typ.Name)
		for i, field := range typ.Fields {
			fmt.Fprintf(&b, " %s: %s", field.Name, event.AppendText(nil, e.Fields[i]))
		}
		b.WriteString(" }\n")
	}
	return b.String()
}

func showInstant(i event.Instant) string {
	place, ok := map[uint64]string{
		event.Closing: "closing", event.Opening: "opening", event.IntervalStart: "interval", event.Deadline: "deadline",
	}[i.Seq]
	if !ok {
		place = fmt.Sprint("message ", i.Seq-event.FirstMessage+1)
	}
	return fmt.Sprintf("%s(%s)", time.Duration(i.Time), place)
}
