// Package k8s tests the library against Kubernetes' own types, and its generate command writes the
// library's table of them. It is a module of its own, so that importers do not depend on k8s.io/api.
package k8s

//go:generate go run ./generate ../schema_table.go
