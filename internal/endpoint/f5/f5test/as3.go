package f5test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const as3 = "/mgmt/shared/appsvcs"

type result struct {
	Code          int      `json:"code"`
	Message       string   `json:"message"`
	Tenant        string   `json:"tenant,omitempty"`
	DeclarationID string   `json:"declarationId,omitempty"`
	Response      string   `json:"response,omitempty"`
	Errors        []string `json:"errors,omitempty"`
}

type task struct {
	id, declarationID string
	due               time.Time
	run               func() []result
	// results is nil while it runs.
	results []result
}

type record struct {
	ID      string   `json:"id"`
	Results []result `json:"results"`
}

func (t *task) record() record {
	if t.results == nil {
		return record{t.id, []result{{Message: "in progress", DeclarationID: t.declarationID}}}
	}
	return record{t.id, t.results}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mgmt/shared/authn/login", s.login)
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /mgmt/tm/auth/partition/{name}":      s.partition,
		"GET " + as3 + "/info":                    s.info,
		"GET " + as3 + "/task":                    s.listTasks,
		"GET " + as3 + "/task/{id}":               s.showTask,
		"GET " + as3 + "/declare":                 s.retrieve,
		"GET " + as3 + "/declare/{tenants...}":    s.retrieve,
		"POST " + as3 + "/declare":                s.write,
		"POST " + as3 + "/declare/{tenants...}":   s.write,
		"DELETE " + as3 + "/declare":              s.write,
		"DELETE " + as3 + "/declare/{tenants...}": s.write,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			defer s.lock()()
			switch {
			case time.Now().After(s.tokens[r.Header.Get("X-F5-Auth-Token")]):
				refuse(w, http.StatusUnauthorized, "X-F5-Auth-Token does not exist.")
			case s.version == "" && strings.HasPrefix(r.URL.Path, as3):
				refuse(w, http.StatusNotFound, "Public URI path not registered: "+r.URL.Path)
			default:
				handler(w, r)
			}
		})
	}
	return mux
}

func (s *Server) partition(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if s.tenants[name] == nil && !slices.Contains(s.partitions, name) {
		refuse(w, http.StatusNotFound, "no such partition")
		return
	}
	reply(w, http.StatusOK, map[string]string{"name": name})
}

func (s *Server) info(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]string{"version": s.version, "schemaCurrent": s.version, "schemaMinimum": "3.0.0"})
}

func (s *Server) listTasks(w http.ResponseWriter, _ *http.Request) {
	records := []record{}
	for _, t := range s.tasks {
		records = append(records, t.record())
	}
	reply(w, http.StatusOK, map[string][]record{"items": records})
}

func (s *Server) showTask(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.tasks, func(t *task) bool { return t.id == r.PathValue("id") })
	if i < 0 {
		refuse(w, http.StatusNotFound, "No record found with ID of "+r.PathValue("id"))
		return
	}
	reply(w, http.StatusOK, s.tasks[i].record())
}

// named are the tenants in the URL. None stands for all.
func named(r *http.Request) []string {
	if list := strings.TrimSuffix(r.PathValue("tenants"), "/"); list != "" && list != "*" {
		return strings.Split(list, ",")
	}
	return nil
}

// retrieve answers 204 for an absent tenant only while there is no other, as AS3 does.
func (s *Server) retrieve(w http.ResponseWriter, r *http.Request) {
	if len(s.tenants) == 0 {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	names := named(r)
	if names == nil {
		names = slices.Collect(maps.Keys(s.tenants))
	}
	declaration := map[string]json.RawMessage{"class": []byte(`"ADC"`), "schemaVersion": []byte(`"3.0.0"`)}
	for _, name := range names {
		declaration[name] = s.tenants[name]
		if s.tenants[name] == nil {
			refuse(w, http.StatusNotFound, fmt.Sprintf("specified Tenant(s) '%s' not found in declaration", name))
			return
		}
	}
	reply(w, http.StatusOK, declaration)
}

// busy takes turns between AS3's two ways to say so: at once, and as the result of a task.
func (s *Server) busy(w http.ResponseWriter, r *http.Request) {
	const message = "Configuration operation in progress on device, please try again in 2 minutes"
	s.refusals++
	if s.refusals%2 == 0 || r.URL.Query().Get("async") != "true" {
		refuse(w, http.StatusServiceUnavailable, message)
		return
	}
	t := &task{id: rand.Text(), results: []result{{Code: http.StatusServiceUnavailable, Message: message}}}
	s.tasks = append(s.tasks, t)
	reply(w, http.StatusAccepted, record{t.id, []result{{Message: "Declaration successfully submitted"}}})
}

func (s *Server) write(w http.ResponseWriter, r *http.Request) {
	if slices.ContainsFunc(s.tasks, func(t *task) bool { return t.results == nil }) {
		s.busy(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	d := removal(named(r))
	if r.Method == http.MethodPost {
		d = parse(body, named(r))
	}
	complaint := s.nextFailure
	t := &task{id: rand.Text(), declarationID: d.id, due: time.Now().Add(s.delay), run: func() []result { return s.apply(d, complaint) }}
	s.nextFailure = ""
	s.tasks = append(s.tasks, t)
	s.writes = append(s.writes, Write{r.Method, r.URL.RequestURI(), body})
	if s.loseNext {
		s.loseNext = false
		panic(http.ErrAbortHandler)
	}
	if r.URL.Query().Get("async") == "true" {
		reply(w, http.StatusAccepted, record{t.id, []result{{Message: "Declaration successfully submitted"}}})
		return
	}
	t.results = t.run()
	reply(w, t.results[0].Code, t.record())
}

func (s *Server) apply(d declaration, complaint string) []result {
	if d.mistake != nil {
		return []result{{Code: http.StatusUnprocessableEntity, Message: "declaration is invalid", Errors: []string{d.mistake.Error()}}}
	}
	for name := range s.tenants {
		if _, declared := d.tenants[name]; d.complete && !declared {
			d.tenants[name] = nil
		}
	}
	var results []result
	for name, tenant := range d.tenants {
		r := result{Code: http.StatusOK, Message: "success", Tenant: name}
		switch {
		case complaint != "":
			r.Code, r.Message, r.Response = http.StatusUnprocessableEntity, "declaration failed", complaint
		case tenant == nil:
			delete(s.tenants, name)
		default:
			s.tenants[name] = tenant
		}
		results = append(results, r)
	}
	if results == nil {
		return []result{{Code: http.StatusOK, Message: "no change"}}
	}
	return results
}
