package rdf

import "fmt"

// An Error is a fault in the text of a graph or a pattern.
type Error struct {
	// File is empty for text that stands inside a rule file.
	File string
	// Offset and End bound the faulty bytes.
	Offset, End int
	// Line and Column count from 1, the column in characters. They are 0 where
	// the fault has no one place.
	Line, Column int
	Cause        string
	// Fix says what to do, or is empty.
	Fix string
}

func (e *Error) Error() string {
	text := e.Cause
	if e.Fix != "" {
		text += "; " + e.Fix
	}
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, text)
	case e.File != "":
		return e.File + ": " + text
	case e.Line > 0:
		return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, text)
	}
	return text
}
