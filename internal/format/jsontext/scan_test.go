package jsontext

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format/codec"
)

// native returns v as encoding/json gives it.
func native(v event.Value) any {
	switch items := v.Items(); v.Kind() {
	case event.Null:
		return nil
	case event.Bool:
		return v.IsTrue()
	case event.Int:
		return json.Number(strconv.FormatInt(v.Int(), 10))
	case event.String:
		return v.Text()
	case event.List:
		list := []any{}
		for _, item := range items {
			list = append(list, native(item))
		}
		return list
	case event.Record:
		record := map[string]any{}
		for ; len(items) > 0; items = items[2:] {
			record[items[0].Text()] = native(items[1])
		}
		return record
	default:
		return json.Number(v.Text())
	}
}

// FuzzAgainstEncodingJSON reads two lines with one scanner, so that the second
// meets the guesses that the first left, and has other bytes behind its end.
func FuzzAgainstEncodingJSON(f *testing.F) {
	const usual = `{"a":1,"b":{"c":"x","d":[true,null]},"skipped":{"e":[-0.5e+3,"\u00e9"]},"long enough for no guess":2}`
	for _, seed := range []string{
		usual, `{ "a" : 12345678901234567890 , "b" : 7 }`, `{"\u0061":"\ud83d\ude00\ud83d\"\\"}`, `{}`, `{"a":12345678}`, `{"a":123456789012345,"b":{"c":1234567890123456}}`, `{"a":9e1}`, `{"a":1,}`, `{"a":01}`, `{"a":1}}`,
		`{"a":tru}`, `{"x":"` + "\x01" + `"}`, `{"x":"\u+123"}`, `{"x":[1 2]}`, `{"x":{"y"}}`, `{"x":-}`, `{"x":1.}`, `{"a":`, `{"a":1`, `{"b":{"c":`, `{,"a":1}`,
	} {
		f.Add([]byte(usual), []byte(seed))
	}
	selection := codec.NewSelection()
	a, c := selection.Add("a"), selection.Add("b", "c")
	f.Fuzz(func(t *testing.T, before, line []byte) {
		if !utf8.Valid(line) {
			return // it would have been repaired
		}
		s, m := NewScanner(selection), &codec.Message{Slots: make([]event.Value, selection.Slots), Arena: new(event.Arena)}
		_ = s.Scan(append(before, usual...)[:len(before)], m)
		clear(m.Slots)
		err := s.Scan(append(bytes.Clone(line), before...)[:len(line)], m)
		whole, wholeErr := new(Scanner).Parse(line, m.Arena)
		if errors.Is(wholeErr, codec.ErrTooDeep) || errors.Is(wholeErr, codec.ErrTooWide) {
			return
		}
		var want any
		d := json.NewDecoder(bytes.NewReader(line))
		d.UseNumber()
		valid := json.Valid(line) && d.Decode(&want) == nil
		if (wholeErr == nil) != valid || valid && !reflect.DeepEqual(native(whole), want) {
			t.Fatalf("parsed as %v (%v), want %v", whole, wholeErr, want)
		}
		object, isObject := want.(map[string]any)
		if (err == nil) != isObject {
			t.Fatalf("scanned with %v, want %v", err, want)
		}
		if isObject && !reflect.DeepEqual(native(m.Slots[a]), object["a"]) {
			t.Fatalf("a is %v, want %v", m.Slots[a], object["a"])
		}
		if b, _ := object["b"].(map[string]any); b["c"] != nil && object["b.c"] == nil && !bytes.Contains(line, []byte(".c")) && !reflect.DeepEqual(native(m.Slots[c]), b["c"]) {
			t.Fatalf("b.c is %v, want %v", m.Slots[c], b["c"])
		}
	})
}
