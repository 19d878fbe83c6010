package format

import (
	"bytes"
	"io"
	"strings"

	"github.com/weir-cep/weir/internal/format/numeral"
	"github.com/weir-cep/weir/internal/format/timestamp"
)

// A survey looks for the first value that shows how an input writes its dates,
// or its numbers. It runs only when a value needs it, and reads from the start,
// so its answer is the same whichever decoder asks, and whenever.

func (s *Source) surveyDates() (order timestamp.Order) {
	d := s.plainDecoder()
	d.times.Survey = func(shown timestamp.Order) timestamp.Order {
		if order == timestamp.Unknown {
			order = shown
		}
		return shown
	}
	s.survey(d, func() bool { return order != timestamp.Unknown })
	return order
}

func (s *Source) surveyNumbers() (mark numeral.Mark) {
	d := s.plainDecoder()
	d.heard = func(text string) {
		if mark == numeral.Unknown && numeral.Ambiguous(text) == numeral.Unknown && strings.ContainsAny(text, ".,") {
			mark = numeral.Shown(numeral.Tidy(text))
		}
	}
	// Any reading will do, as long as the fields after an ambiguous one are reached.
	d.decimal = numeral.Point
	d.times.Survey = func(shown timestamp.Order) timestamp.Order { return max(shown, timestamp.DayFirst) }
	s.survey(d, func() bool { return mark != numeral.Unknown })
	return mark
}

// survey decodes the input until done. If it cannot be read, nothing is settled,
// and the error is left for the reading proper to report.
func (s *Source) survey(d *Decoder, done func() bool) {
	var r io.Reader = bytes.NewReader(s.head[:bytes.LastIndexByte(s.head, '\n')+1])
	if s.options.Reopen != nil {
		file, err := s.options.Reopen()
		if err != nil {
			return
		}
		defer file.Close()
		input, release, err := unpack(file, d.binary)
		if err != nil {
			return
		}
		defer release()
		r = input
	}
	splitter, err := s.dialect.split(r)
	for b := new(Batch); err == nil && !done() && splitter.Next(&b.chunk) == nil; {
		d.decode(b, timestamp.Trail{})
	}
}
