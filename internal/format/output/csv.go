package output

import (
	"bytes"
	"strings"

	"github.com/weir-cep/weir/internal/event"
)

// A csvEncoder writes RFC 4180, but ends lines with a line feed alone.
type csvEncoder struct {
	columns
	row  []event.Value
	cell []byte
}

func (c *csvEncoder) appendHeader(dst []byte) []byte {
	c.row = c.row[:0]
	for _, name := range c.names {
		c.row = append(c.row, event.OfString(name))
	}
	return c.appendLine(dst)
}

func (c *csvEncoder) Append(dst []byte, e *event.Event) []byte {
	c.row = c.appendRow(c.row[:0], e)
	return c.appendLine(dst)
}

func (*csvEncoder) end(dst []byte) []byte { return dst }

func (c *csvEncoder) appendLine(dst []byte) []byte {
	for i, v := range c.row {
		if i > 0 {
			dst = append(dst, ',')
		}
		c.cell = c.cell[:0]
		if isFormula(v.Text()) {
			c.cell = append(c.cell, '\'')
		}
		c.cell = event.AppendText(c.cell, v)
		dst = appendCell(dst, c.cell)
	}
	return append(dst, '\n')
}

// isFormula reports whether a spreadsheet might run text. A signed number is
// harmless, and is left as it is.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, " ")
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '@', '\t', '\r', '\n':
		return true
	case '+', '-':
		return strings.Trim(text[1:], "0123456789.") != ""
	}
	return false
}

// appendCell also quotes for the separators that spreadsheets use in other locales.
func appendCell(dst, cell []byte) []byte {
	if !bytes.ContainsAny(cell, "\",;\t\r\n") {
		return append(dst, cell...)
	}
	dst = append(dst, '"')
	for _, b := range cell {
		if b == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}
