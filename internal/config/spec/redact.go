package spec

import (
	"encoding/json"
	"reflect"
)

// Redacted is a copy without the settings that are declared secret, whether or not they were encrypted.
func (c Cluster) Redacted() (Cluster, error) {
	copied, _, err := c.redacted()
	return copied, err
}

// SecretsOf lists the texts that Redacted leaves out.
func SecretsOf(c Cluster) ([]string, error) {
	_, texts, err := c.redacted()
	return texts, err
}

func (c Cluster) redacted() (copied Cluster, texts []string, err error) {
	data, err := json.Marshal(c)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	var r redactor
	r.redact(reflect.ValueOf(&copied).Elem(), false)
	return copied, r.texts, err
}

type redactor struct{ texts []string }

func (r *redactor) redact(v reflect.Value, secret bool) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Kind() == reflect.String && secret:
		r.texts = append(r.texts, v.String())
		v.SetString(Secret)
	case v.Type() == reflect.TypeFor[Values]():
		v.Set(reflect.ValueOf(Values{Secret: true}))
	case v.Kind() == reflect.Pointer:
		r.redact(v.Elem(), secret)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			r.redact(v.Field(i), secret || IsSecret(v.Type().Field(i)))
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			r.redact(v.Index(i), secret)
		}
	case v.Kind() == reflect.Map:
		for _, key := range v.MapKeys() {
			entry := reflect.New(v.Type().Elem()).Elem()
			entry.Set(v.MapIndex(key))
			r.redact(entry, secret)
			v.SetMapIndex(key, entry)
		}
	}
}
