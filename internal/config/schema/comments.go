package schema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// source is what reflection cannot tell.
type source struct {
	// comments are by Type, and by Type.Field.
	comments map[string]string
	// constants are the values of each type of text.
	constants map[string][]string
}

func readSource(dir string) (source, error) {
	s := source{comments: map[string]string{}, constants: map[string][]string{}}
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return s, err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return s, err
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok {
				s.read(general)
			}
		}
	}
	return s, nil
}

func (s source) read(declaration *ast.GenDecl) {
	for _, one := range declaration.Specs {
		switch one := one.(type) {
		case *ast.TypeSpec:
			s.comments[one.Name.Name] = oneLine(declaration.Doc)
			if fields, ok := one.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						s.comments[one.Name.Name+"."+name.Name] = oneLine(field.Doc)
					}
				}
			}
		case *ast.ValueSpec:
			kind, isNamed := one.Type.(*ast.Ident)
			if !isNamed || declaration.Tok != token.CONST || len(one.Values) != 1 {
				continue
			}
			if literal, ok := one.Values[0].(*ast.BasicLit); ok {
				if text, err := strconv.Unquote(literal.Value); err == nil {
					s.constants[kind.Name] = append(s.constants[kind.Name], text)
				}
			}
		}
	}
}

func oneLine(comment *ast.CommentGroup) string {
	return strings.Join(strings.Fields(comment.Text()), " ")
}

var (
	word = regexp.MustCompile(`\b[A-Z]\w*`)
	// subjects are the names that a sentence starts with.
	subjects = regexp.MustCompile(`(?:^|\. )[A-Z]\w*(?:(?:,| and) [A-Z]\w*)*`)
)

// meaning is the field's own comment, or else the nearest above that names it, or else that of its type.
func (m *Model) meaning(owner reflect.Type, field reflect.StructField) string {
	for i := field.Index[0]; i >= 0; i-- {
		comment := m.source.comments[owner.Name()+"."+owner.Field(i).Name]
		if slices.Contains(word.FindAllString(comment, -1), field.Name) {
			return withKeys(comment, owner)
		}
	}
	t := innermost(field.Type)
	rest, ok := strings.CutPrefix(m.source.comments[t.Name()], t.Name()+" ")
	if _, isForm := forms[t]; isForm || !ok {
		return ""
	}
	if kind := field.Type.Kind(); kind == reflect.Slice || kind == reflect.Map {
		return "Each " + withKeys(rest, t)
	}
	name, _ := tagOf(field)
	return "`" + name + "` " + withKeys(rest, t)
}

// withKeys writes a block's keys for the names of its fields. An acronym is a field only as a sentence's subject.
func withKeys(comment string, owner reflect.Type) string {
	if owner.Kind() != reflect.Struct {
		return comment
	}
	asKey := func(name string) string {
		field, _ := owner.FieldByName(name)
		if key, _ := tagOf(field); key != "" {
			return "`" + key + "`"
		}
		return name
	}
	comment = subjects.ReplaceAllStringFunc(comment, func(names string) string { return word.ReplaceAllStringFunc(names, asKey) })
	return word.ReplaceAllStringFunc(comment, func(name string) string {
		if name == strings.ToUpper(name) || name == "IPv6" {
			return name
		}
		return asKey(name)
	})
}
