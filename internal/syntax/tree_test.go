package syntax

import (
	"fmt"
	"reflect"
	"strings"
)

// dump writes a tree without its places, so that two layouts of one program give the same text.
func dump(node any) string { return dumpValue(reflect.ValueOf(node)) }

func dumpValue(v reflect.Value) string {
	switch x := v.Interface().(type) {
	case *Ident:
		return x.Name
	case *IntLit:
		return fmt.Sprint(x.Value)
	case *DurationLit:
		return x.Value.String()
	case *StringLit:
		return fmt.Sprintf("%q", x.Value)
	case Span:
		return "{" + strings.Join(strings.Fields(x.Text()), " ") + "}"
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dumpValue(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dumpValue(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		parts = append(parts, v.Type().Name())
		for field, value := range v.Fields() {
			if field.IsExported() && !field.Anonymous && field.Name != "Source" && !value.IsZero() {
				parts = append(parts, field.Name+"="+dumpValue(value))
			}
		}
		return "(" + strings.Join(parts, " ") + ")"
	}
	return fmt.Sprint(v.Interface())
}
