package upsert

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// token returns a string that two nodes share exactly when Kubernetes reads them as the same data
// of type t. It is the package's one definition of equality: quoting, key order and aliases do not
// count, an absent field equals its default, and quantities are compared as amounts.
func (t *schemaType) token(r *reader, v view) string {
	if v.shape().isCollection() {
		buffer := append(make([]byte, 0, 128), nullToken...)
		return string(t.appendToken(buffer, r, v))
	}
	if t.is(quantityType) {
		if amount := parseQuantity(v.node); amount != nil {
			return nullToken + amount.String()
		}
	}
	return scalarToken(v.node)
}

// valueToken is the token of one of an operation's values.
func (t *schemaType) valueToken(value *yaml.Node) string {
	var r reader
	return t.token(&r, r.open(value))
}

func (t *schemaType) appendToken(b []byte, r *reader, v view) []byte {
	switch v.shape() {
	case list:
		b = append(b, '[')
		for i := range v.elements() {
			b = t.elementType().appendToken(b, r, r.element(v, i))
		}
		return append(b, ']')
	case mapping:
		fields := r.fields(v)
		slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
		b = append(b, '{')
		for i := range fields {
			if f := &fields[i]; !t.field(f.name).isDefault(f.value.node) {
				b = appendCounted(b, f.name)
				b = t.child(f.name).appendToken(b, r, f.value)
			}
		}
		return append(b, '}')
	default:
		return appendCounted(b, t.token(r, v))
	}
}

func (f *schemaField) isDefault(value *yaml.Node) bool {
	return f != nil && f.fallback != nil && shapeOf(value) == scalar && scalarToken(value) == f.fallback.Value
}

func appendCounted(b []byte, text string) []byte {
	b = strconv.AppendInt(b, int64(len(text)), 10)
	b = append(b, ':')
	return append(b, text...)
}

// A quantity is a number with an exponent or a suffix, but not both.
var quantitySyntax = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+))(?:([eE][-+]?\d{1,3})|([KMGTPE]i|[numkMGTPE]))?$`)

var quantityScales = map[string]string{
	"": "1", "n": "1e-9", "u": "1e-6", "m": "1e-3", "k": "1e3", "M": "1e6", "G": "1e9", "T": "1e12", "P": "1e15", "E": "1e18",
	"Ki": "0x1p10", "Mi": "0x1p20", "Gi": "0x1p30", "Ti": "0x1p40", "Pi": "0x1p50", "Ei": "0x1p60",
}

// parseQuantity returns the amount that a scalar such as 500m or 1Gi stands for, or nil.
// The parser in k8s.io/apimachinery would bring importers more modules.
func parseQuantity(n *yaml.Node) *big.Rat {
	if shapeOf(n) != scalar || len(n.Value) > 64 {
		return nil
	}
	parts := quantitySyntax.FindStringSubmatch(canonical(n))
	if parts == nil {
		return nil
	}
	amount, _ := new(big.Rat).SetString(parts[1] + parts[2])
	scale, _ := new(big.Rat).SetString(quantityScales[parts[3]])
	return amount.Mul(amount, scale)
}
