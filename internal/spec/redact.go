package spec

import (
	"encoding/json"
	"reflect"
)

// Redacted is a copy without all that may be secret, whether or not it was encrypted: each Text, and all Values.
func (c Cluster) Redacted() (copied Cluster, err error) {
	data, err := json.Marshal(c)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	redact(reflect.ValueOf(&copied).Elem())
	return copied, err
}

func redact(v reflect.Value) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Type() == reflect.TypeFor[Text]():
		v.SetString(Secret)
	case v.Type() == reflect.TypeFor[Values]():
		v.Set(reflect.ValueOf(Values{Secret: true}))
	case v.Kind() == reflect.Pointer:
		redact(v.Elem())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			redact(v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			redact(v.Index(i))
		}
	case v.Kind() == reflect.Map:
		for _, key := range v.MapKeys() {
			entry := reflect.New(v.Type().Elem()).Elem()
			entry.Set(v.MapIndex(key))
			redact(entry)
			v.SetMapIndex(key, entry)
		}
	}
}
