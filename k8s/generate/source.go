package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// goPackage is the type declarations of one Go package.
type goPackage struct {
	path  string
	group string // Its API group.
	types map[string]declaration
}

// declaration is a type's definition, with what is needed to resolve the names in it.
type declaration struct {
	expr ast.Expr
	pkg  *goPackage
	file *ast.File
}

func goList(args ...string) string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	check(err)
	return strings.TrimSpace(string(out))
}

func (t *table) load(importPath string) *goPackage {
	if pkg := t.packages[importPath]; pkg != nil {
		return pkg
	}
	pkg := &goPackage{path: importPath, types: map[string]declaration{}}
	t.packages[importPath] = pkg
	names, err := filepath.Glob(filepath.Join(goList("-find", "-f", "{{.Dir}}", importPath), "*.go"))
	check(err)
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") || strings.Contains(filepath.Base(name), "generated") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		check(err)
		pkg.add(file)
	}
	return pkg
}

func (pkg *goPackage) add(file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return false
		case *ast.TypeSpec:
			pkg.types[n.Name.Name] = declaration{n.Type, pkg, file}
		case *ast.ValueSpec:
			if n.Names[0].Name == "GroupName" {
				pkg.group = strings.Trim(n.Values[0].(*ast.BasicLit).Value, `"`)
			}
		}
		return true
	})
}

// resolve finds the package and name of a type that a declaration mentions.
func (t *table) resolve(in declaration, expr ast.Expr) (*goPackage, string) {
	qualified, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return in.pkg, expr.(*ast.Ident).Name
	}
	qualifier := qualified.X.(*ast.Ident).Name
	for _, spec := range in.file.Imports {
		importPath := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(importPath)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == qualifier {
			return t.load(importPath), qualified.Sel.Name
		}
	}
	panic("no import is named " + qualifier)
}

// isKind reports whether the type is that of a resource: it embeds TypeMeta and ObjectMeta.
func (d declaration) isKind() bool {
	object, ok := d.expr.(*ast.StructType)
	if !ok {
		return false
	}
	embedded := map[string]bool{}
	for _, f := range object.Fields.List {
		if qualified, ok := f.Type.(*ast.SelectorExpr); ok {
			embedded[qualified.Sel.Name] = true
		}
	}
	return embedded["TypeMeta"] && embedded["ObjectMeta"]
}

// markers returns the value of each "+name=value" or "+name" line in a field's comment.
func markers(f *ast.Field, name string) (values []string) {
	for line := range strings.Lines(f.Doc.Text()) {
		marker, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if marker == "+"+name {
			values = append(values, value)
		}
	}
	return values
}
