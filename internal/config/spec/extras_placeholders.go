package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Other tools fill in placeholders before a node sees its commands and files. Slipway takes them byte for byte, and
// gives the commands variables.

var (
	// foreignTemplate matches what only cloud-init, Ansible and Cluster API fill in. Any other braces may be for a
	// program on the node, as in kubectl's {{ .metadata.name }}.
	foreignTemplate = regexp.MustCompile(`\{\{[-\s]*((?:ds|v1|\.builtin)[.\[][\w.'"\[\]-]{1,60}|(?:local_hostname|instance_id|inventory_hostname|ansible_|hostvars)\w{0,40})`)
	jinjaHeader     = regexp.MustCompile(`(?i)^\s*## *template: *jinja`)
	// bareTemplate is a name alone between double braces.
	bareTemplate = regexp.MustCompile(`\{\{[-\s]*([A-Za-z_][\w.]{0,60})[-\s]*\}\}`)
	// foreignVariable matches those of Flatcar's metadata and of clusterctl's templates, which sh would leave empty.
	foreignVariable = regexp.MustCompile(`\$\{?(COREOS_\w{1,40}|p(?:rivate|ublic)_ipv[46]|CLUSTER_NAME|CONTROL_PLANE_ENDPOINT_IP|KUBERNETES_VERSION)\b(:?[-=])?`)
	readsVariables  = regexp.MustCompile(`(?m)(^|[;&|(]|\bthen|\bdo)\s*(\.|source|eval|export +"?\$\()\s*\S|EnvironmentFile`)
	substitutes     = regexp.MustCompile(`\b(sed|awk|perl|grep|envsubst|j2|jinja2?|ansible[\w-]*)\b`)

	goKeywords = []string{"end", "else", "break", "continue", "nil", "true", "false", "println"}
)

// variables are those of a node's commands, each with the parts of a placeholder's name that ask for it.
var variables = []struct {
	name  string
	hints *regexp.Regexp
}{
	{"$SLIPWAY_ENDPOINT", regexp.MustCompile(`endpoint`)},
	{"$SLIPWAY_KUBERNETES_VERSION", regexp.MustCompile(`(kubernetes_|\.)version`)},
	{"$SLIPWAY_CLUSTER_NAME", regexp.MustCompile(`cluster.name`)},
	{"$SLIPWAY_NODE_ADDRESS", regexp.MustCompile(`ipv[46]|address|(^|_)ip$|ansible_host$`)},
	{"$SLIPWAY_NODE_NAME", regexp.MustCompile(`host.?name|node.?name|instance.id|fqdn`)},
}

func variableFor(placeholder string) string {
	var all []string
	for _, v := range variables {
		if v.hints.MatchString(strings.ToLower(placeholder)) {
			return v.name
		}
		all = append(all, v.name)
	}
	return "the value itself, or one of " + strings.Join(all, ", ")
}

// placeholder shows the name alone, since the text around it may be a secret.
func (k *checker) placeholder(field, name, remedy string) {
	k.fail(field, "holds the placeholder "+name+", which Slipway does not fill in", remedy)
}

func inBraces(name string) string { return "{{ " + name + " }}" }

func (k *checker) commandPlaceholders(field string, command Text) {
	text := string(command)
	if match := foreignTemplate.FindStringSubmatch(text); match != nil {
		k.placeholder(field, inBraces(match[1]), "use "+variableFor(match[1])+", outside single quotes")
	}
	if readsVariables.MatchString(text) {
		return
	}
	checked := map[string]bool{}
	for _, match := range foreignVariable.FindAllStringSubmatch(text, MaxEntries) {
		name, hasDefault := match[1], match[2] != ""
		if !hasDefault && !checked[name] && !strings.Contains(text, name+"=") {
			k.placeholder(field, "$"+name, "use "+variableFor(name)+", or set the variable in the same command")
		}
		checked[name] = !hasDefault
	}
}

func (k *checker) filePlaceholders(field string, content Text) {
	const remedy = "write the file in one of preKubeadmCommands, with "
	if match := foreignTemplate.FindStringSubmatch(string(content)); match != nil {
		k.placeholder(field, inBraces(match[1]), remedy+variableFor(match[1]))
	} else if jinjaHeader.MatchString(string(content)) {
		k.fail(field, "is a Jinja template, which Slipway does not fill in", remedy+variableFor(""))
	}
}

// flagPlaceholders is stricter, since no flag is a template.
func (k *checker) flagPlaceholders(field string, value Text) {
	const remedy = "write the value itself, which is the same on every node; Slipway gives each its own name and address"
	for _, form := range []*regexp.Regexp{foreignTemplate, bareTemplate} {
		if match := form.FindStringSubmatch(string(value)); match != nil {
			k.placeholder(field, inBraces(match[1]), remedy)
		}
	}
	if match := foreignVariable.FindStringSubmatch(string(value)); match != nil {
		k.placeholder(field, "$"+match[1], remedy)
	}
}

// placeholderWarnings are for braces that may be a mistake, or meant for a program that the command runs.
func (c Cluster) placeholderWarnings() (warnings []string) {
	check := func(list string, commands []Text) {
		for i, command := range commands {
			matches := slices.DeleteFunc(bareTemplate.FindAllStringSubmatch(string(command), MaxEntries), func(match []string) bool { return slices.Contains(goKeywords, match[1]) })
			if len(matches) > 0 && !substitutes.MatchString(string(command)) {
				name := matches[0][1]
				warnings = append(warnings, fmt.Sprintf("%s: Slipway does not fill in %s; unless the command's program does, use %s", item(list, i), inBraces(name), variableFor(name)))
			}
		}
	}
	both := func(parent string, e Extras) {
		check(child(parent, "preKubeadmCommands"), e.PreKubeadmCommands)
		check(child(parent, "postKubeadmCommands"), e.PostKubeadmCommands)
	}
	both("", c.Extras)
	for _, p := range c.Pools() {
		both(p.Field, c.own(p).Extras)
	}
	return warnings
}
