package components

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/provider/wire"
)

// disclose gives the foundation's inputs, which only policy packs read. They are empty for most clusters.
func (f *Foundation) disclose() (pulumi.Map, error) {
	inputs := wire.FoundationInputs{FirstBoot: map[string]string{}}
	for pool, data := range f.firstBoot {
		var lines []string
		for _, file := range data.Files {
			lines = append(lines, file.Path+":", strings.ToValidUTF8(string(file.Content), " "))
		}
		for _, command := range data.Commands {
			lines = append(lines, strings.Join(command, " "))
		}
		if len(lines) > 0 {
			inputs.FirstBoot[pool] = strings.Join(lines, "\n")
		}
	}
	for _, name := range f.Spec.AddonOrder() {
		objects, err := f.Spec.Addons[name].Objects()
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if object.GetAPIVersion() != "v1" || object.GetKind() != "Secret" {
				continue
			}
			secret, err := wire.Convert[wire.Secret](object.Object)
			if err != nil {
				return nil, fmt.Errorf("addons.%s.manifest: a Secret's data or stringData is not a mapping of texts; put numbers and booleans in quotes", name)
			}
			inputs.Secrets = append(inputs.Secrets, wire.AddonSecret{Addon: name, Secret: secret})
		}
	}
	properties, err := propertiesOf(inputs)
	for key, value := range properties {
		properties[key] = pulumi.ToSecret(value)
	}
	return properties, err
}
