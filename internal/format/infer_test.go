package format_test

import (
	"strings"
	"testing"

	"github.com/weir-cep/weir/internal/format"
)

func TestInferredDeclarations(t *testing.T) {
	for input, want := range map[string]string{
		`{"type":"Order","ts":1,"n":1,"who":{"name":"a"},"tags":["x"]}` + "\n" + `{"type":"Order","ts":2,"n":1.5}` + "\n" + `{"type":"order.shipped","ts":3,"id":"7"}`: `
			event Order { n: float who: { name: string } tags: [string] }
			event OrderShipped when type == "order.shipped" { id: string }`,
		"Order ID;Paid;Price;Type;Created\n1;yes;1,5;a;13.01.2026\n2;no;NA;b;14.01.2026": "event MyLog { order_id: int = `Order ID` Paid: bool Price: float type: string = Type at Created }",
		"date,time,x\n2026-01-03,10:00,":                                                 `event MyLog { x: string at concat(date, " ", time) }`,
		"id,timeout\n1,30":                                                               "event MyLog { id: int timeout: int # No time was found. Say where it is with `at`, or declare these rows as a `table`. }",
		`{"ts":1,"start":"cold"}`:                                                        `event MyLog { event_start: string = start }`,
		"time,start\n1,\n3,2\n4,":                                                        `event MyLog { from start to time }`,
		`{"time":1} {"time":3,"start":2} {"time":4}`:                                     `event MyLog { from start to time }`,
		"start_at,end_at\n1,2":                                                           `event MyLog { from start_at to end_at }`,
		`{"meta":{"sent":"2026-01-03T10:00:00Z"}}`:                                       `event MyLog { meta: { sent: time } at meta.sent }`,
		`<a><r ts="1"><t>1</t></r><r ts="2"><t>2</t><t>3</t></r></a>`:                    `event MyLog { t: [int] }`,
		"INFO [2026-01-03 10:00:00] up":                                                  `event MyLog matching '^\S+ +\[?(?P<time>\d+[-+]\d+[-+]\d+ +\d+:\d+:\d+)\]? *(?P<message>.*)' { message: string }`,
	} {
		text, err := format.Infer(strings.NewReader(input), "my-log.txt", format.Options{})
		if got, want := strings.Join(strings.Fields(text), " "), strings.Join(strings.Fields(want), " "); err != nil || got != want {
			t.Errorf("%s\ngot:  %s (%v)\nwant: %s", input, got, err, want)
		}
	}
}
