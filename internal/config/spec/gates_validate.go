package spec

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/jsonpath"
)

func (k *checker) gates(g Gates) {
	k.duration("gates.settle", g.SettleTime(), 0, day)
	k.duration("gates.timeout", g.Deadline(), time.Second, 7*day)
	k.atMost("gates.conditions", len(g.Conditions), maxGateConditions, "cover several objects with one selector")
	for i, condition := range g.Conditions {
		field := k.entry("gates.conditions", i)
		k.gateObjects(field, condition)
		k.gateTest(field, condition)
	}
}

const selectorRemedy = "write it as for kubectl, such as tier=web or app=db,tier!=cache"

func (k *checker) gateObjects(field string, c GateCondition) {
	const asInManifest = "write it as the object's manifest does, such as "
	switch {
	case c.APIVersion == "":
		k.fail(child(field, "apiVersion"), "is required", asInManifest+"apps/v1")
	case !isAPIVersion(c.APIVersion):
		k.fail(child(field, "apiVersion"), quote(c.APIVersion)+" is not an API group and version", asInManifest+"apps/v1")
	}
	switch {
	case c.Kind == "":
		k.fail(child(field, "kind"), "is required", asInManifest+"Deployment")
	case len(validation.IsDNS1035Label(strings.ToLower(c.Kind))) > 0:
		k.fail(child(field, "kind"), quote(c.Kind)+" is not a kind", asInManifest+"Deployment")
	case !unicode.IsUpper(rune(c.Kind[0])):
		k.fail(child(field, "kind"), quote(c.Kind)+" is not a kind, which is singular and starts with a capital", asInManifest+"Deployment")
	case k.sound(child(field, "apiVersion")):
		k.builtInKind(field, c)
	}
	if c.Namespace != "" {
		k.dnsLabel(child(field, "namespace"), c.Namespace)
	}
	if strings.ContainsAny(c.Name, "/%* \t\r\n") {
		k.fail(child(field, "name"), quote(c.Name)+" is not an object's name", "give one name with no kind or namespace, or leave it out for all")
	}
	if _, err := labels.Parse(c.Selector); err != nil {
		k.fail(child(field, "selector"), quote(c.Selector)+" is not a label selector", selectorRemedy)
	} else if c.Selector != "" && c.Name != "" {
		k.conflict(child(field, "selector"), "cannot be combined with name", "keep one of them")
	}
}

func isAPIVersion(text string) bool {
	parsed, err := schema.ParseGroupVersion(text)
	if err != nil || parsed.Group == "" {
		return text == "v1"
	}
	return len(validation.IsDNS1123Subdomain(parsed.Group)) == 0 && len(validation.IsDNS1035Label(parsed.Version)) == 0
}

func (k *checker) gateTest(field string, c GateCondition) {
	if !k.sound(child(field, "condition"), child(field, "jsonPath"), child(field, "values")) {
		return
	}
	switch {
	case c.Condition == "" && c.JSONPath == "":
		k.conflict(field, "does not say what must hold", "add a condition, such as Ready, or a jsonPath with its values")
	case c.Condition != "" && c.JSONPath != "":
		k.conflict(field, "has both condition and jsonPath", "make an entry for each")
	case c.Condition != "":
		k.gateStatus(field, c)
	default:
		if _, err := c.Path(); err != nil {
			k.failWith(child(field, "jsonPath"), err)
		}
		if len(c.Values) == 0 {
			k.fail(child(field, "values"), "is required with jsonPath", "list the values that pass, such as [healthy]")
		}
	}
}

func (k *checker) gateStatus(field string, c GateCondition) {
	if len(validation.IsQualifiedName(c.Condition)) > 0 {
		k.fail(child(field, "condition"), quote(c.Condition)+" is not the type of a condition",
			"give the type alone, such as Ready, and any status but True in values")
	}
	for i, value := range c.Values {
		if !slices.Contains([]string{"true", "false", "unknown"}, strings.ToLower(value)) {
			k.fail(k.entry(child(field, "values"), i), quote(value)+" is not the status of a condition",
				"use True, False or Unknown, or compare another field with jsonPath")
		}
	}
}

// Path parses JSONPath. The result finds nothing where a key is missing.
func (c GateCondition) Path() (*jsonpath.JSONPath, error) {
	template := strings.TrimSpace(c.JSONPath)
	if !strings.HasPrefix(template, "{") {
		template = "{." + strings.TrimPrefix(strings.TrimPrefix(template, "$"), ".") + "}"
	}
	parsed, err := jsonpath.Parse("", template)
	if err != nil || !isOnePath(parsed.Root) {
		return nil, mistake(quote(c.JSONPath)+" is not one JSONPath", "write a path such as .status.phase, and what it must be in values")
	}
	finder := jsonpath.New("").AllowMissingKeys(true)
	return finder, finder.Parse(template)
}

// isOnePath refuses what else a template may hold, such as text and ranges.
func isOnePath(root *jsonpath.ListNode) bool {
	if len(root.Nodes) != 1 {
		return false
	}
	steps, isPath := root.Nodes[0].(*jsonpath.ListNode)
	return isPath && len(steps.Nodes) > 0 && !slices.ContainsFunc(steps.Nodes, func(step jsonpath.Node) bool {
		switch step := step.(type) {
		case *jsonpath.FieldNode:
			// The parser takes a comparison for part of the key.
			return strings.ContainsAny(step.Value, "=!<>")
		case *jsonpath.ArrayNode, *jsonpath.FilterNode, *jsonpath.WildcardNode, *jsonpath.RecursiveNode, *jsonpath.UnionNode:
			return false
		}
		return true
	})
}
