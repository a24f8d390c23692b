package main

import (
	"errors"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/upsert/upsert"
)

var errNoResourceList = errors.New("without CONFIG, the input must be one ResourceList with a functionConfig; see --help")

// function runs as a KRM function. To the library, a ResourceList is a wrapper like any other.
func (c *command) function() error {
	pieces, err := c.readPieces("-")
	if err != nil {
		return err
	}
	var list *upsert.Document
	var source piece
	for _, p := range pieces {
		switch doc, err := p.parse(); {
		case err != nil:
			return p.locate(err)
		case doc.Node() == nil:
		case list != nil:
			return p.locate(errNoResourceList)
		default:
			list, source = doc, p
		}
	}
	if list == nil {
		return nil
	}

	config := functionConfig(list.Node())
	if config == nil {
		return source.locate(errNoResourceList)
	}
	chain, err := upsert.FromConfig(config)
	if err != nil {
		return source.locate(fmt.Errorf("functionConfig: %w", err))
	}
	stream := chain.Stream()
	text, _, err := stream.Rewrite(list)
	if err != nil {
		return source.locate(err)
	}
	if err := c.finish(chain, stream); err != nil {
		return err
	}
	_, _ = c.stdout.Write(text)
	return nil
}

func functionConfig(list *yaml.RNode) *yaml.RNode {
	kind, config := list.Field(yaml.KindField), list.Field("functionConfig")
	if kind == nil || config == nil || kind.Value.YNode().Value != "ResourceList" {
		return nil
	}
	return config.Value
}
