package schema

import (
	"reflect"

	"github.com/slipway/slipway/internal/config/spec"
)

// fileKeys stand among the cluster's settings in a file, and are no settings themselves.
var fileKeys = []key{
	{
		name: spec.ExtendsKey, of: reflect.TypeFor[[]string](),
		meaning: "`extends` names base files whose settings are merged under these, each by its path from this file. A later one wins.",
	},
	{
		name: spec.OmitKey, of: reflect.TypeFor[[]string](),
		meaning: "`omit` names keys of the base files to do without, such as `workerPools.batch`.",
	},
}
