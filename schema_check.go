package upsert

// This file asks a type about data: whether two nodes are equal, and whether a write would be valid.

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// fingerprint returns a string that two nodes share exactly when Kubernetes reads them as the same data
// of type t. It is the equality by which values match: quoting, key order and aliases do not
// count, an absent field equals its default and an empty optional one, and quantities are compared as amounts.
func (t *schemaType) fingerprint(r *reader, v view) string {
	if v.shape().isCollection() {
		buffer := append(make([]byte, 0, 128), nullFingerprint...)
		return string(t.appendFingerprint(buffer, r, v))
	}
	if t != nil && t.respell != nil && v.shape() == scalarShape {
		return untyped.valueFingerprint(t.respell(v.node))
	}
	if t.is(quantityType) {
		if amount := parseQuantity(v.node); amount != nil {
			return nullFingerprint + amount.String()
		}
	}
	return scalarFingerprint(v.node)
}

// valueFingerprint is the fingerprint of one of an operation's values.
func (t *schemaType) valueFingerprint(value *yaml.Node) string {
	var r reader
	return t.fingerprint(&r, r.open(value))
}

// sameData reports whether a node without aliases and its edited copy have the same fingerprint.
// It reads only as far up from the changes as a default can reach.
func (t *schemaType) sameData(old, edited *yaml.Node) bool {
	comparesInParts := func(t *schemaType, old, edited *yaml.Node) bool {
		return (t.is(objectType) || t.is(listType)) && old.Kind == edited.Kind && len(old.Content) == len(edited.Content)
	}
	inParts := comparesInParts(t, old, edited)
	for i := 0; inParts && i < len(old.Content); i++ {
		inner := t.elementType()
		if old.Kind == yaml.MappingNode {
			inner = t.child(old.Content[i-i%2].Value)
		}
		switch before, after := old.Content[i], edited.Content[i]; {
		case before == after:
		case !comparesInParts(inner, before, after):
			inParts = false
		case !inner.sameData(before, after):
			return false
		}
	}
	return inParts || t.valueFingerprint(old) == t.valueFingerprint(edited)
}

func (t *schemaType) appendFingerprint(b []byte, r *reader, v view) []byte {
	switch v.shape() {
	case listShape:
		b = append(b, '[')
		for i := range v.elements() {
			b = t.elementType().appendFingerprint(b, r, r.element(v, i))
		}
		return append(b, ']')
	case mappingShape:
		fields := r.fields(v)
		slices.SortFunc(fields, func(a, b mapField) int { return strings.Compare(a.name, b.name) })
		b = append(b, '{')
		for i := range fields {
			f, spec := &fields[i], t.field(fields[i].name)
			value := spec.withoutFilling(r, v, f.value)
			start := len(b)
			b = appendCounted(b, f.name)
			valueStart := len(b)
			b = t.child(f.name).appendFingerprint(b, r, value)
			if spec.isUnset(r, value) || spec.isDefault(r, v, b[valueStart:]) {
				b = b[:start]
			}
		}
		return append(b, '}')
	default:
		return appendCounted(b, t.fingerprint(r, v))
	}
}

// isDefault reports whether a fingerprint is that of the field's default in an object.
func (f *schemaField) isDefault(r *reader, object view, fingerprint []byte) bool {
	if f == nil {
		return false
	}
	if f.zeroIsAbsent && f.typ.is(objectType) && string(fingerprint) == "{}" { // All of its own fields are defaults.
		return true
	}
	fallback := f.defaultIn(r, object)
	return fallback != nil && bytes.Equal(fingerprint, f.typ.appendFingerprint(nil, r, r.open(fallback)))
}

// equalsAbsent reports whether an object would mean the same without this value of the field.
func (f *schemaField) equalsAbsent(r *reader, object, value view) bool {
	value = f.withoutFilling(r, object, value)
	return f != nil && (f.isUnset(r, value) || f.isDefault(r, object, f.typ.appendFingerprint(nil, r, value)))
}

// withoutFilling returns the value of a map without the keys that the server would fill in just so.
func (f *schemaField) withoutFilling(r *reader, object, value view) view {
	if f == nil || f.filling.from == nil || value.shape() != mappingShape || !f.filling.when.holds(r, object) {
		return value
	}
	own := newMapping()
	for _, pair := range r.fields(value) {
		var filled view
		for i := 0; i < len(f.filling.from) && filled.node == nil; i++ {
			filled = r.lookup(object, f.filling.from[i], pair.name)
		}
		if f.typ.element.fingerprint(r, filled) != f.typ.element.fingerprint(r, pair.value) {
			own.Content = append(own.Content, newString(pair.name, 0), pair.value.slot)
		}
	}
	return r.child(object, own)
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
	if shapeOf(n) != scalarShape || len(n.Value) > 64 {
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

// rivals returns the fields that an object may not have beside the named one.
func (t *schemaType) rivals(name string) (rivals []string) {
	if t == nil || !strings.Contains(t.object.oneOf, name) {
		return nil
	}
	isMember := false
	for choice := range strings.FieldsSeq(t.object.oneOf) {
		fields := strings.Split(choice, "+")
		if slices.Contains(fields, name) {
			isMember = true
		} else {
			rivals = append(rivals, fields...)
		}
	}
	if !isMember {
		return nil
	}
	return rivals
}

// isSet reports whether Kubernetes counts a member of a one-of group as given.
// It does not count null, an empty string or an empty list.
func isSet(n *yaml.Node) bool {
	switch shapeOf(n) {
	case nullShape:
		return false
	case scalarShape:
		return n.Value != ""
	default:
		return n.Kind == yaml.MappingNode || len(n.Content) > 0
	}
}

// rivalIn returns a field that the object has, and that may not stand beside the named one.
func (t *schemaType) rivalIn(r *reader, object view, name string) (rival string, found bool) {
	for _, rival := range t.rivals(name) {
		if isSet(r.lookup(object, rival).node) {
			return rival, true
		}
	}
	return "", false
}

// missingKey returns a key field that Kubernetes requires of the elements of the list type t,
// and that the element lacks.
func (t *schemaType) missingKey(element *yaml.Node) (name string, missing bool) {
	for _, path := range t.list.key {
		if f := t.element.fieldAt(path); f.required && f.defaults == nil && !isSet(valueAt(element, path...)) {
			return strings.Join(path, "."), true
		}
	}
	return "", false
}

// violation describes a rule of Kubernetes' validation that the object breaks, or returns "".
// It knows the rules that two valid objects can break by being merged.
func (t *schemaType) violation(r *reader, object view) string {
	if t == nil {
		return ""
	}
	for name, needed := range t.object.onlyWith {
		if isSet(r.lookup(object, name).node) && textOf(r.lookup(object, needed.field).node) != needed.text {
			return fmt.Sprintf("%s without %s: %s", name, needed.field, needed.text)
		}
	}
	for _, combination := range t.object.invalid {
		if combination.holds(r, object) {
			return combination.String()
		}
	}
	if t.object.withinLimits && exceedsLimits(r, object) {
		return "a request above its limit"
	}
	return ""
}

func exceedsLimits(r *reader, resources view) bool {
	requests, limits := r.lookup(resources, "requests"), r.lookup(resources, "limits")
	if requests.shape() != mappingShape || limits.shape() != mappingShape {
		return false
	}
	return slices.ContainsFunc(r.fields(requests), func(f mapField) bool {
		limit := parseQuantity(r.lookup(limits, f.name).node)
		request := parseQuantity(f.value.node)
		return request != nil && limit != nil && request.Cmp(limit) > 0
	})
}

// watches reports whether checkChange has anything to say about a field.
func (t *schemaType) watches(name string) bool {
	if t == nil || name == "" {
		return false
	}
	traits := &t.object
	return slices.Contains(traits.sharedNames, name) || name == traits.namedIfSeveral ||
		name == traits.hiding.field || name == traits.hiding.other || name == traits.decidesDefault.field
}

// checkChange refuses a change of one field of an object, for what it does together with the others.
func (t *schemaType) checkChange(r *reader, object view, name string, before, after view) error {
	switch traits := &t.object; {
	case slices.Contains(traits.sharedNames, name):
		return checkSharedNames(r, object, traits.sharedNames, name, before, after)
	case name == traits.namedIfSeveral:
		if len(after.elements()) > 1 && countNamed(r, after, "") > 0 && (len(after.elements()) > len(before.elements()) || countNamed(r, before, "") == 0) {
			return refuse(ErrAmbiguous, "Kubernetes needs a name on each of several %s, and one has none; "+
				"give it one, in an earlier operation if it is already there", name)
		}
	case name == traits.hiding.field && after.shape() == mappingShape:
		for _, f := range r.fields(after) {
			if r.lookup(before, f.name).node == nil && r.lookup(object, traits.hiding.other, f.name).node != nil {
				return refuse(ErrAmbiguous, "%s has this key too, and a new one here would hide all of its text; "+
					"edit it there, with .base64() after the key", traits.hiding.other)
			}
		}
	case name == traits.hiding.other && after.shape() == mappingShape:
		for _, f := range r.fields(after) {
			if textOf(r.lookup(before, f.name).node) != textOf(f.value.node) && r.lookup(object, traits.hiding.field, f.name).node != nil {
				return refuse(ErrAmbiguous, "%s has this key too, and would hide the edit; edit it there", traits.hiding.field)
			}
		}
	case name == traits.decidesDefault.field:
		if len(before.elements()) > 0 && len(after.elements()) == 0 && !isSet(r.lookup(object, traits.decidesDefault.other).node) {
			return refuse(ErrAmbiguous, "without %[1]s, an empty list here allows everything; "+
				"first write out %[1]s with exact: true", traits.decidesDefault.other)
		}
	}
	return nil
}

// checkSharedNames refuses a new name in one of some lists, if another of them has it.
func checkSharedNames(r *reader, object view, lists []string, changed string, before, after view) error {
	for _, other := range lists {
		if other == changed {
			continue
		}
		others := r.lookup(object, other)
		for i := range others.elements() {
			name := elementName(r, r.element(others, i))
			if name != "" && countNamed(r, after, name) > countNamed(r, before, name) {
				return refuse(ErrAmbiguous, "%s already has one of this name, which Kubernetes refuses; "+
					"choose another name, or remove that one in an earlier operation", other)
			}
		}
	}
	return nil
}

func countNamed(r *reader, list view, name string) (count int) {
	for i := range list.elements() {
		if elementName(r, r.element(list, i)) == name {
			count++
		}
	}
	return count
}

// sharedHostPorts counts the ports of a pod spec that take a port of the host that another has taken.
func sharedHostPorts(r *reader, podSpec view) (count int) {
	onHost := canonical(r.lookup(podSpec, "hostNetwork").node) == "true"
	taken := map[[3]string]bool{}
	containers := r.lookup(podSpec, "containers")
	for i := range containers.elements() {
		ports := r.lookup(r.element(containers, i), "ports")
		for j := range ports.elements() {
			text := func(name string) string { return canonical(r.lookup(r.element(ports, j), name).node) }
			port := text("hostPort")
			if onHost {
				port = cmp.Or(port, text("containerPort"))
			}
			address := [3]string{port, cmp.Or(text("protocol"), "TCP"), text("hostIP")}
			if port != "" && port != "0" && taken[address] {
				count++
			}
			taken[address] = true
		}
	}
	return count
}

// unknownField refuses a field that the object type t lacks. The root is the type of the resource, or nil.
// The way to take the field on trust is offered only if it does not look like a slip.
func (t *schemaType) unknownField(name string, root *schemaType, trust string) error {
	if hint := t.object.hints[name]; hint != "" {
		return refuse(ErrNotFound, "%s has no field %q; %s", t.shortName(), name, hint)
	}
	var advice []string
	nearest := t.nearestField(name)
	if nearest != "" {
		advice = append(advice, "did you mean "+nearest+"?")
	}
	if path := root.findField(name); path != "" {
		advice = append(advice, fmt.Sprintf("%s has it at %s.", root.shortName(), path))
	}
	if advice == nil {
		advice = []string{"fix its name, or narrow the target."}
	}
	if nearest == "" {
		advice = append(advice, "For a field that is newer than this library, "+trust)
	}
	return refuse(ErrNotFound, "%s has no field %q; %s", t.shortName(), name, strings.Join(advice, " "))
}

// nearestField returns the field that name is most likely a misspelling of, or "".
func (t *schemaType) nearestField(name string) (nearest string) {
	least := 2 + len(name)/3
	for _, f := range t.allFields() {
		if distance := editDistance(strings.ToLower(name), strings.ToLower(f.name)); distance < least {
			nearest, least = f.name, distance
		}
	}
	return nearest
}

// editDistance is the Levenshtein distance.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitution := diagonal
			if a[i] != b[j] {
				substitution++
			}
			diagonal = row[j+1]
			row[j+1] = min(substitution, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// checkNotNear refuses a new list or mapping beside one that has nearly the same name. Where no type
// says which fields there are, that is the only sign of a slip.
func checkNotNear(r *reader, object view, name string, shape nodeShape) error {
	if object.shape() != mappingShape || !shape.isCollection() {
		return nil
	}
	for _, f := range r.resolveFields(object) {
		if f.value.shape() == shape && isNear(name, f.name) {
			return refuseKey(ErrAmbiguous, "%[2]q would be created beside %[1]q; did you mean that one? If not, write [%[2]q]", f.name, name)
		}
	}
	return nil
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// isNear reports whether two names differ only in case, _ and -, by two swapped letters, or by one
// letter more or less. Another letter, as in site-a and site-b, is how people name different things.
func isNear(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	if withoutSeparators.Replace(a) == withoutSeparators.Replace(b) {
		return true
	}
	short, long := []rune(a), []rune(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	for len(short) > 0 && short[0] == long[0] {
		short, long = short[1:], long[1:]
	}
	switch {
	case !unicode.IsLetter(long[0]):
		return false
	case len(long) == len(short)+1:
		return slices.Equal(short, long[1:])
	case len(long) == len(short) && len(long) > 1:
		return unicode.IsLetter(short[0]) && short[0] == long[1] && short[1] == long[0] && slices.Equal(short[2:], long[2:])
	}
	return false
}

// findField returns the shortest path to a field of this name, outside the status, or "".
func (t *schemaType) findField(name string) string {
	type visit struct {
		typ  *schemaType
		path string
	}
	seen := map[*schemaType]bool{}
	queue := []visit{{t, ""}}
	for i := 0; i < len(queue) && t != nil; i++ {
		v := queue[i]
		if seen[v.typ] {
			continue
		}
		seen[v.typ] = true
		if v.typ.element != nil {
			queue = append(queue, visit{v.typ.element, v.path + "[*]"})
		}
		for _, f := range v.typ.allFields() {
			if f.name == name {
				return strings.TrimPrefix(v.path+"."+name, ".")
			}
			if f.name != "status" {
				queue = append(queue, visit{f.typ, v.path + "." + f.name})
			}
		}
	}
	return ""
}

// patchedList is a list of a container, which is in the field of spec that holder names.
type patchedList struct{ holder, container, name string }

// patchedLists returns the lists that take the place of an operator's own.
func patchedLists(r *reader, root view) map[patchedList]bool {
	found := map[patchedList]bool{}
	for _, field := range []string{"containers", "initContainers"} {
		containers := r.lookup(root, "spec", field)
		for i := range containers.elements() {
			container := r.element(containers, i)
			for _, name := range listsWithoutMergeKey {
				if !isSet(r.lookup(container, "image").node) && isSet(r.lookup(container, name).node) {
					found[patchedList{field, elementName(r, container), name}] = true
				}
			}
		}
	}
	return found
}

// checkPatchedLists refuses an edit that has created such a list.
func checkPatchedLists(before, after map[patchedList]bool) error {
	for _, name := range listsWithoutMergeKey {
		for found := range after {
			if found.name == name && !before[found] {
				return refuse(ErrAmbiguous, "a container without an image is a patch of one that the operator makes, and new %[1]s "+
					"would replace the operator's own; skip it with [?(@.image)], use a field such as spec.additionalArgs, "+
					"or give all of its %[1]s with exact: true", name)
			}
		}
	}
	return nil
}
