package delimited

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format/codec"
)

// FuzzAgainstEncodingCSV checks that whatever encoding/csv accepts is read the
// same, but for the space around cells, and that nothing else panics.
func FuzzAgainstEncodingCSV(f *testing.F) {
	for _, seed := range []string{"a,b,c\n1,,3", "\"a\r\nb\",\"\"\"\",c\r\n\r\n1,2,\"\"\n", "a, b ,c\n,,\n", "a,\"b\nc,d\n", "a\"b,\"c\"d,e\n", "a,b\n"} {
		f.Add(seed)
	}
	c := &Codec{Separator: ',', Columns: []string{"a", "b", "c"}}
	selection := codec.NewSelection()
	for _, name := range c.Columns {
		selection.Add(name)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var got, want [][3]string
		splitter, scanner := c.NewSplitter(iotest.HalfReader(strings.NewReader(input))), c.NewScanner(selection)
		add := func(rows *[][3]string, cells ...string) {
			var row [3]string
			for i, cell := range cells {
				row[i] = strings.Trim(cell, " \t\r")
			}
			if row != [3]string{} {
				*rows = append(*rows, row)
			}
		}
		for chunk := new(codec.Chunk); splitter.Next(chunk) == nil; {
			chunk.Records(func(record []byte, _ int, _ error) bool {
				m := codec.Message{Slots: make([]event.Value, 3), Arena: new(event.Arena)}
				if scanner.Scan(record, &m) == nil {
					add(&got, strings.Clone(m.Slots[0].Text()), strings.Clone(m.Slots[1].Text()), strings.Clone(m.Slots[2].Text()))
				}
				return true
			})
		}
		r := csv.NewReader(strings.NewReader(input))
		r.FieldsPerRecord = 3
		rows, err := r.ReadAll()
		for _, row := range rows {
			add(&want, row...)
		}
		if err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestARowReadsTheSameAfterOneOfItsLength(t *testing.T) {
	c := &Codec{Separator: ',', Columns: []string{"a", "b", "c", "d", "e"}}
	for _, column := range c.Columns {
		selection := codec.NewSelection()
		selection.Add(column)
		read := func(s codec.Scanner, row []byte) string {
			m := codec.Message{Slots: make([]event.Value, 1), Arena: new(event.Arena)}
			err := s.Scan(row, &m)
			return fmt.Sprint(m.Slots[0], err)
		}
		const first = "0001,02,00003,4,000000005"
		for i := range len(first) {
			for j := range len(first) {
				for _, edit := range []string{",7", ",,", " ,"} {
					row, used := []byte(first), c.NewScanner(selection)
					read(used, row)
					row[i], row[j] = edit[0], edit[1]
					if got, want := read(used, row), read(c.NewScanner(selection), row); got != want {
						t.Fatalf("%s of %s is %s, want %s", column, row, got, want)
					}
				}
			}
		}
	}
}
