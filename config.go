package upsert

import (
	"errors"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// FromConfig returns the chain of operations in a config document:
//
//	apiVersion: groq.io/v1alpha1
//	kind: UpsertTransformer
//	metadata:
//	  name: rollout
//	spec:
//	  operations:
//	  - target: {kind: Deployment, name: "web-.*"}
//	    path: spec.template.spec.containers[0].args
//	    values: [--debug]
//
// An operation's other fields are exclude, remove, mergeKey, onMatch, byFlag, exact, allowDuplicates,
// required, before and after, which each stand for the [Option] of that name, and position, which
// is start ([AtStart]) or end. Only spec is read, and an unknown field anywhere in it is an [*Error].
func FromConfig(config *yaml.RNode) (*Upsert, error) {
	var c configReader
	c.readDocument(rootOf(config))
	return c.result()
}

// ParseConfig is [FromConfig] for the text of a config file, in YAML or JSON.
// The operations of several documents make one chain.
func ParseConfig(text []byte) (*Upsert, error) {
	var c configReader
	count, err := eachDocument(text, func(text []byte) *Error {
		doc, failure := parseDocument(text)
		if failure == nil && doc.root != nil {
			failure = c.readParsed(doc, doc.root)
		}
		return failure
	})
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, asError(errors.New("the config is empty; it needs spec.operations"))
	}
	return c.result()
}

var errNoResourceList = errors.New("expected one ResourceList with a functionConfig")

// ParseFunctionConfig returns the chain in the functionConfig of a ResourceList, which is the input
// of a KRM function. It does not parse the items. To edit them, give the same text to [Upsert.Rewrite].
func ParseFunctionConfig(resourceList []byte) (*Upsert, error) {
	var c configReader
	seen := false
	_, err := eachDocument(resourceList, func(text []byte) *Error {
		doc, failure := parseWrapper(text)
		if failure != nil {
			return failure
		}
		config := valueAt(doc.root, "functionConfig")
		if seen || config == nil || textOf(valueAt(doc.root, yaml.KindField)) != "ResourceList" {
			return asError(errNoResourceList)
		}
		seen = true
		failure = c.readParsed(doc, config)
		if failure != nil {
			failure.Err = within("functionConfig", failure.Err)
		}
		return failure
	})
	if err != nil {
		return nil, err
	}
	return c.result()
}

// parseWrapper parses a document, without its items if it is a wrapper that can be split.
func parseWrapper(text []byte) (*Document, *Error) {
	list := splitList(text)
	switch {
	case list != nil && list.wrapper != nil:
		return list.wrapper, nil
	case list == nil && len(text) > maxResource:
		return nil, asError(errTooLarge)
	}
	return parseDocument(text)
}

// eachDocument calls read for each document of a file, and returns their number.
// It makes the line of a failure count from the top of the file.
func eachDocument(text []byte, read func(document []byte) *Error) (count int, err error) {
	text, err = toUTF8(text)
	if err != nil {
		return 0, asError(err)
	}
	for p := range splitFile(text) {
		if p.kind != documentPiece {
			continue
		}
		if failure := read(text[p.from:p.to]); failure != nil {
			failure.Line = countLines(text[:p.from]) + max(failure.Line, 1)
			return 0, failure
		}
		count++
	}
	return count, nil
}

// parseDocuments returns the root of each document of a file.
func parseDocuments(text []byte) (roots []*yaml.Node, err error) {
	_, err = eachDocument(text, func(text []byte) *Error {
		doc, failure := parseDocument(text)
		if failure == nil && doc.root != nil {
			roots = append(roots, doc.root)
		}
		return failure
	})
	return roots, err
}
