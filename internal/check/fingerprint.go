package check

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/weir-cep/weir/internal/graph/sparql"
	"github.com/weir-cep/weir/internal/syntax"
)

// fingerprint hashes each rule's tree together with the hashes of all that it
// reads. The members of a cycle read each other, so they share that second part.
// Sorting the parts keeps the order of declarations out of it.
func (c *checker) fingerprint(components [][]*vertex) {
	sums := map[*vertex]string{}
	var tree []byte
	for _, members := range components {
		var parts []string
		own := make([]string, len(members))
		for i, v := range members {
			tree = c.appendTree(tree[:0], reflect.ValueOf(v.declaration()))
			own[i] = digest(v.name(), string(tree))
			for _, l := range v.links {
				if !l.inCycle() {
					parts = append(parts, sums[l.to])
				}
			}
		}
		parts = append(parts, own...)
		slices.Sort(parts)
		whole := digest(parts...)
		for i, v := range members {
			sums[v] = digest(own[i], whole)
		}
	}
	copies := map[string]int{}
	for _, u := range c.units {
		sum := sums[&u.vertex]
		copies[sum]++
		u.Fingerprint = hex.EncodeToString([]byte(digest(sum, strconv.Itoa(copies[sum]))[:16]))
	}
}

// declaration returns nil for a type that rules emit.
func (v *vertex) declaration() syntax.Decl {
	if v.unit != nil {
		return v.unit.decl
	}
	return v.symbol.decl
}

func digest(parts ...string) string {
	var all []byte
	for _, part := range parts {
		all = appendText(all, part)
	}
	sum := sha256.Sum256(all)
	return string(sum[:])
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

var (
	sourceSpan = reflect.TypeFor[syntax.Span]()
	blockSpan  = reflect.TypeFor[sparql.Span]()
)

// appendTree appends a syntax tree without its places, and with what its
// constants, prefixes and blocks stand for. It goes by reflection so that no
// new part of the language can be forgotten.
func (c *checker) appendTree(dst []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Invalid:
		return append(dst, 0)
	case reflect.Interface:
		if !v.IsNil() {
			dst = appendText(dst, v.Elem().Type().String())
		}
		return c.appendTree(dst, v.Elem())
	case reflect.Pointer:
		return c.appendTree(c.appendMeaning(append(dst, 1), v), v.Elem())
	case reflect.Struct:
		if v.Type() != sourceSpan && v.Type() != blockSpan {
			for i := range v.NumField() {
				dst = c.appendTree(dst, v.Field(i))
			}
		}
		return dst
	case reflect.Slice:
		dst = binary.AppendUvarint(dst, uint64(v.Len()))
		for i := range v.Len() {
			dst = c.appendTree(dst, v.Index(i))
		}
		return dst
	case reflect.String:
		return appendText(dst, v.String())
	case reflect.Bool:
		return strconv.AppendBool(dst, v.Bool())
	case reflect.Float64:
		return binary.AppendUvarint(dst, math.Float64bits(v.Float()))
	default:
		if v.CanUint() {
			return binary.AppendUvarint(dst, v.Uint())
		}
		return binary.AppendVarint(dst, v.Int())
	}
}

// appendMeaning appends what a node stands for, where the node does not hold that itself.
func (c *checker) appendMeaning(dst []byte, node reflect.Value) []byte {
	if node.IsNil() {
		return dst
	}
	switch n := node.Interface().(type) {
	case *syntax.Ident:
		if k := c.constants[n.Name]; k != nil {
			return append(dst, k.digest...)
		}
	case *syntax.PrefixedName:
		return appendText(dst, c.program.Prefixes[n.Prefix])
	case *syntax.Know:
		return c.appendTree(dst, reflect.ValueOf(c.blocks[n.Block]))
	case *syntax.Update:
		return c.appendTree(dst, reflect.ValueOf(c.blocks[n.Block]))
	}
	return dst
}
