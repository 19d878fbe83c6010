package jsontext

import (
	"bytes"
	"encoding/base64"

	"github.com/weir-cep/weir/internal/event"
	"github.com/weir-cep/weir/internal/format/codec"
)

// IsCloudEvent reports whether a record is a CloudEvent in structured mode.
func IsCloudEvent(record []byte) (is bool) {
	if !bytes.Contains(record, []byte(`"specversion"`)) {
		return false
	}
	s := Scanner{arena: new(event.Arena)}
	s.members(record, skipSpace(record, 0), func(name string, _ int) bool {
		is = name == "specversion"
		return !is
	})
	return is
}

// A cloudScanner offers the members of `data` beside the envelope's attributes.
// Where both have a name the data wins, except for the type and the time, and
// the attribute is also ce_NAME, as in the Kafka binding.
type cloudScanner struct {
	codec.Flat
	json Scanner
}

func (s *cloudScanner) Scan(record []byte, m *codec.Message) error {
	if skipSpace(record, 0) == len(record) {
		return codec.ErrBlank
	}
	envelope, err := s.json.Parse(record, m.Arena)
	if err != nil {
		return err
	}
	if envelope.Kind() != event.Record {
		return notAnObject(record)
	}
	data := s.payload(envelope, m.Arena)
	s.Begin()
	for items := envelope.Items(); len(items) >= 2; items = items[2:] {
		name := items[0].Text()
		if name != "data" && (staysOutside(name) || data.Field(name).IsNull()) {
			s.Put(m, name, items[1])
		}
		if s.Root.Slot == codec.NoSlot {
			s.Put(m, codec.String(append(append(m.Arena.Bytes(3 + len(name))[:0], "ce_"...), name...)), items[1])
		}
	}
	if data.Kind() != event.Record || s.Root.Slot == codec.NoSlot {
		s.Put(m, "data", data)
	}
	for items := data.Items(); data.Kind() == event.Record && len(items) >= 2; items = items[2:] {
		if name := items[0].Text(); !staysOutside(name) || envelope.Field(name).IsNull() {
			s.Put(m, name, items[1])
		}
	}
	s.End(m)
	return nil
}

func staysOutside(name string) bool { return name == "type" || name == "time" }

// payload returns the event's data, decoded if it is JSON in base 64.
func (s *cloudScanner) payload(envelope event.Value, arena *event.Arena) event.Value {
	if encoded := envelope.Field("data_base64").Text(); encoded != "" {
		if text, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			if data, err := s.json.Parse(text, arena); err == nil {
				return data
			}
		}
	}
	return envelope.Field("data")
}
