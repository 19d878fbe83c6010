package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format/codec"
	"github.com/weir-cep/weir/internal/format/fault"
)

// A pick copies a column to a slot.
type pick struct{ column, slot int }

type scanner struct {
	*Codec
	picks  []pick // by column
	whole  *codec.Node
	cells  [][]byte
	starts []int // with room for the seven more that one word may hold
}

// NewScanner implements codec.Codec.
func (c *Codec) NewScanner(s *codec.Selection) codec.Scanner {
	sc := &scanner{Codec: c}
	if s.Root.Slot != codec.NoSlot {
		sc.whole = &s.Root
	}
	for _, node := range s.Root.Children {
		if found := find(c.Columns, node.Name); len(found) > 0 && node.Slot != codec.NoSlot {
			sc.picks = append(sc.picks, pick{found[0], node.Slot})
		}
	}
	slices.SortFunc(sc.picks, func(p, q pick) int { return p.column - q.column })
	if len(sc.picks) > 0 {
		sc.starts = make([]int, sc.picks[len(sc.picks)-1].column+2+8)
	}
	return sc
}

// find returns the columns that have the name, or else those that have it in
// another letter case or spacing.
func find(columns []string, name string) []int {
	var exact, loose []int
	folded := codec.Fold(name)
	for i, column := range columns {
		if column == name {
			exact = append(exact, i)
		} else if codec.Fold(column) == folded {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

func (s *scanner) Scan(row []byte, m *codec.Message) error {
	if len(row) == 0 || bytes.Equal(row, s.Header) {
		return codec.ErrBlank
	}
	// A row that begins with an empty cell may be all empty.
	if s.whole != nil || s.Separator == ' ' || row[0] == s.Separator || isSpace(row[0]) ||
		bytes.IndexByte(row, '"') >= 0 || bytes.Count(row, []byte{s.Separator}) != len(s.Columns)-1 {
		return s.scanCells(row, m)
	}
	// The cells after the last one that is read have been counted, and that is all.
	starts := s.findStarts(row)
	for _, p := range s.picks {
		if cell := trim(row[starts[p.column] : starts[p.column+1]-1]); len(cell) > 0 {
			m.Slots[p.slot] = event.OfBytes(cell)
		}
	}
	return nil
}

// findStarts returns where the cells begin, up to the one after the last that is
// read. It looks for separators in eight bytes at a time.
func (s *scanner) findStarts(row []byte) []int {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	starts, found, i := s.starts, 1, 0
	needed, separators := len(starts)-8, ones*uint64(s.Separator)
	for ; found < needed && i+8 <= len(row); i += 8 {
		w := binary.LittleEndian.Uint64(row[i:]) ^ separators
		for zeros := ^((w&lows + lows) | w | lows); zeros != 0; zeros &= zeros - 1 {
			starts[found] = i + bits.TrailingZeros64(zeros)>>3 + 1
			found++
		}
	}
	for ; found < needed; i++ {
		if i == len(row) || row[i] == s.Separator {
			starts[found] = i + 1
			found++
		}
	}
	return starts
}

// scanCells reads any row, by splitting all of it.
func (s *scanner) scanCells(row []byte, m *codec.Message) (err error) {
	if s.cells, err = split(s.cells[:0], row, s.Separator, m.Arena); err != nil {
		return err
	}
	filled := len(s.cells)
	for filled > 0 && len(s.cells[filled-1]) == 0 {
		filled--
	}
	if filled == 0 {
		return codec.ErrBlank
	}
	if len(s.cells) < len(s.Columns) || filled > len(s.Columns) {
		return fault.New("the row has %d cells, but there are %d columns", len(s.cells), len(s.Columns)).
			Remedy("give each column a cell, and put quotes around a cell that holds %q", s.Separator)
	}
	for _, p := range s.picks {
		m.Slots[p.slot] = valueOf(s.cells[p.column])
	}
	if s.whole != nil {
		items := m.Arena.Values(2 * len(s.Columns))
		for i, name := range s.Columns {
			items[2*i], items[2*i+1] = event.OfString(name), valueOf(s.cells[i])
		}
		m.Slots[s.whole.Slot] = event.OfRecord(items)
	}
	return nil
}

func valueOf(cell []byte) event.Value {
	if len(cell) == 0 {
		return event.Value{}
	}
	return event.OfBytes(cell)
}

// Has reports whether a column answers to the name.
func (c *Codec) Has(name string) bool { return len(find(c.Columns, name)) > 0 }
