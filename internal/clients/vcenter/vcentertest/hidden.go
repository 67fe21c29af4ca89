package vcentertest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

var (
	listedObject = regexp.MustCompile(`(?s)<objects><obj type="(\w+)">([^<]+)</obj>.*?</objects>`)
	namedSwitch  = regexp.MustCompile(`<propSet><name>config.distributedVirtualSwitch</name><val [^>]*>([^<]+)</val></propSet>`)
)

// Hide keeps just these objects from the account: a listing leaves them out, a read of one is refused, and a port group
// does not name its switch.
func (s *Server) Hide(refs ...types.ManagedObjectReference) {
	s.mu.Lock()
	s.hidden = refs
	s.mu.Unlock()
	omit := func(text string, pattern *regexp.Regexp) string {
		return pattern.ReplaceAllStringFunc(text, func(match string) string {
			groups := pattern.FindStringSubmatch(match)
			if slices.ContainsFunc(refs, func(ref types.ManagedObjectReference) bool { return ref.Value == groups[len(groups)-1] }) {
				return ""
			}
			return match
		})
	}
	s.Rewrite(func(answer string) string { return omit(omit(answer, listedObject), namedSwitch) })
}

func (s *Server) refusal(call *simulator.Method) types.BaseMethodFault {
	request, reads := call.Body.(*types.RetrievePropertiesEx)
	if !reads {
		return nil
	}
	for _, filter := range request.SpecSet {
		for _, object := range filter.ObjectSet {
			if slices.Contains(s.hidden, object.Obj) {
				return &types.NoPermission{Object: &object.Obj, PrivilegeId: "System.Read"}
			}
		}
	}
	return nil
}

// Rewrite edits the text of every answer, for what the simulator cannot be made to say.
func (s *Server) Rewrite(edit func(answer string) string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rewrite = edit
}

func (s *Server) serveRewritten(w http.ResponseWriter, r *http.Request, edit func(string) string) {
	answer := httptest.NewRecorder()
	s.Mux.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write([]byte(edit(answer.Body.String()))) // The client reports an answer that breaks off.
}
