package stackfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/cmdline"
	"github.com/slipway/slipway/internal/config/escenv"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	// fileRemedy starts the part of spec.CheckEncrypted's remedy that is right only for a value in the stack file.
	fileRemedy        = "set it again without --secret"
	environmentRemedy = "write it as a plain value in the ESC environment that gives it (`pulumi env edit`), or in the stack file"
)

// checkRunEnvironment is CheckEnvironment for a program whose cluster holds a secret.
func checkRunEnvironment(run Run, path, decrypted string, findEngine func() (cmdline.Command, error)) (problems spec.Problems) {
	// The command has checked before it runs a program in its own process.
	if run.Context().Value(PathKey{}) != nil || path == "" {
		return nil
	}
	const cannotTell = "the program cannot tell which values of " + ClusterKey + " are secret: "
	stack := loadIfReadable(path, run.Project())
	environment := stack.environment
	if !stack.explainsSecrets() {
		var err error
		environment, err = escenv.OfStack(run.Context(), run.RootDirectory(), run.Organization()+"/"+run.Project()+"/"+run.Stack())
		if err != nil {
			problems.Add("environment", cannotTell+err.Error(), "put `pulumi` on PATH, and see that `pulumi config env ls` works")
			return problems
		}
		// Pulumi ignores the file of a stack whose configuration it keeps.
		path = ""
	}
	if environment == nil || len(environment.Definition()) == 0 {
		return nil
	}
	engine, _ := findEngine()
	if engine.OverridesEnvironment() {
		problems.Add("environment", cannotTell+"--override-env changes the environments", "name the other environment in the stack file")
		return problems
	}
	opened, err := escenv.OpenInProgram(run.Context(), environment, run.RootDirectory(), run.Organization())
	if err != nil {
		problems.Add("environment", cannotTell+err.Error(), "put `pulumi` on PATH, and see that `pulumi env open` works for that environment")
		return problems
	}
	return CheckEnvironment(path, run.Project(), decrypted, opened)
}

// explainsSecrets tells whether the secrets in a program's cluster can have come from this file or from what it imports.
func (l loaded) explainsSecrets() bool {
	own := l.settings[ClusterKey]
	imports := l.environment != nil && len(l.environment.Definition()) > 0
	return imports || own.encrypted || strings.Contains(own.text, spec.Secret)
}

// CheckEnvironment is CheckEncrypted for the secrets that the stack's opened ESC environments add to its cluster.
func CheckEnvironment(path, projectName, decrypted string, opened *esc.Environment) (problems spec.Problems) {
	var stated any
	if own, found := loadIfReadable(path, projectName).settings[ClusterKey]; found {
		stated = parsed(own.text)
	}
	config, _ := opened.Properties["pulumiConfig"].Value.(map[string]esc.Value)
	for key, value := range config {
		if key != ClusterKey && projectName+":"+key != ClusterKey {
			continue
		}
		switch added := blindAdded(value, stated).(type) {
		case string:
			if added == spec.Secret {
				problems.Add(ClusterKey, "is secret as a whole, and has settings that cannot stay secret",
					"in the ESC environment that gives it, use fn::secret only for the values that are secret")
			}
		case map[string]any:
			text, err := json.Marshal(added)
			if err != nil {
				problems.AddError(ClusterKey, err)
			}
			fields := spec.Inspect(text).Secrets
			problems = append(problems, spec.CheckEncrypted(spec.Inspect([]byte(decrypted)).Cluster, fields)...)
			adviseOnEnvironment(problems, fields)
		}
	}
	return problems
}

// blindAdded returns what Pulumi takes from an environment's value, with spec.Secret for each secret. It merges
// mappings, and otherwise the stack file wins. What only Pulumi Cloud can evaluate may be a secret, so it counts as one.
func blindAdded(value esc.Value, stated any) any {
	fields, isMapping := value.Value.(map[string]esc.Value)
	statedFields, statesMapping := stated.(map[string]any)
	list, isList := value.Value.([]esc.Value)
	switch {
	case stated != nil && (!statesMapping || !isMapping && !value.Unknown):
		return nil
	case isMapping:
		added := map[string]any{}
		for key, field := range fields {
			if inner := blindAdded(field, statedFields[key]); inner != nil {
				added[key] = inner
			}
		}
		return added
	case isList:
		added := make([]any, len(list))
		for i, element := range list {
			added[i] = blindAdded(element, nil)
		}
		return added
	case value.Secret || value.Unknown:
		return spec.Secret
	}
	return value.Value
}

// adviseOnInherited corrects the remedies for those secrets in a merged cluster that the stack file's data lacks.
func adviseOnInherited(problems spec.Problems, data []byte, merged setting) {
	stack, _ := load(&workspace.Project{Name: project}, data, nil)
	if stack.environment == nil {
		return
	}
	own := spec.Inspect([]byte(stack.settings[ClusterKey].text)).Secrets
	all := spec.Inspect([]byte(merged.text)).Secrets
	adviseOnEnvironment(problems, slices.DeleteFunc(all, func(field string) bool { return slices.Contains(own, field) }))
}

func adviseOnEnvironment(problems spec.Problems, fields []string) {
	for i, p := range problems {
		if advice, _, found := strings.Cut(p.Remedy, fileRemedy); found && slices.Contains(fields, p.Field) {
			problems[i].Remedy = advice + environmentRemedy
		}
	}
}

// loadIfReadable is empty for a file that is missing or broken, which the check of its layout reports.
func loadIfReadable(path, projectName string) loaded {
	data, err := readRegular(path)
	if err != nil {
		return loaded{}
	}
	stack, _ := load(&workspace.Project{Name: tokens.PackageName(projectName)}, data, nil)
	return stack
}
