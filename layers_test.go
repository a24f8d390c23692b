package upsert

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the files by their prefix, from the bottom up, as docs/code.md does.
var layers = [][]string{
	{"report"},
	{"node"},
	{"text"},
	{"pattern"},
	{"schema"},
	{"selector"},
	{"value", "file"},
	{"crd"},
	{"place", "list"},
	{"operation", "path", "walk"},
	{"run"},
	{"upsert", "options", "config", "stream", "object"},
	{"kustomization", "repository", "build"},
}

func layerOf(file string) int {
	prefix, _, _ := strings.Cut(strings.TrimSuffix(file, ".go"), "_")
	return slices.IndexFunc(layers, func(prefixes []string) bool { return slices.Contains(prefixes, prefix) })
}

// noImports leaves imported names unresolved, which is quick, and enough for the package's own.
type noImports struct{}

func (noImports) Import(path string) (*types.Package, error) {
	return types.NewPackage(path, filepath.Base(path)), nil
}

func TestLayout(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	if len(names) == 0 || len(names) > 40 {
		t.Errorf("the library has %d source files", len(names))
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		if len(file.Comments) == 0 || len(file.Decls) > 0 && file.Comments[0].Pos() > file.Decls[0].Pos() {
			t.Errorf("%s does not open by saying what it is for", name)
		}
		files = append(files, file)
	}

	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
	checker := types.Config{Importer: noImports{}, Error: func(error) {}}
	pkg, _ := checker.Check("upsert", positions, files, info)
	for name, object := range info.Uses {
		used, declared := positions.Position(name.Pos()), positions.Position(object.Pos())
		if object.Pkg() == pkg && layerOf(declared.Filename) > layerOf(used.Filename) {
			t.Errorf("%s uses %s, which is in the higher layer of %s", used, name.Name, declared.Filename)
		}
	}
	for name, object := range info.Defs {
		isLocal := object != nil && object.Parent() != nil && object.Parent() != pkg.Scope()
		if isLocal && pkg.Scope().Lookup(name.Name) != nil {
			t.Errorf("%s: %s hides the package's own", positions.Position(name.Pos()), name.Name)
		}
	}
}
