package vcenter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"

	vapi "github.com/vmware/govmomi/vapi/vcenter"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// This file checks the least account's requests that are not SOAP: those for tags, libraries and datastore files.

const (
	restSessionID = "vmware-api-session-id"

	sessionPath     = "/rest/com/vmware/cis/session"
	associationPath = "/rest/com/vmware/cis/tagging/tag-association"
	fileDataPath    = "/rest/com/vmware/cis/data"
	downloadPath    = "/rest/com/vmware/content/library/item/download"
	storagePath     = "/rest/com/vmware/content/library/item/storage"
	ovfPath         = "/rest/com/vmware/vcenter/ovf/library-item"
	vmTemplatePath  = "/rest/vcenter/vm-template/library-items"
)

// guardHTTP wraps the simulator's routes.
func (v *VCenter) guardHTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isREST := strings.HasPrefix(r.URL.Path, "/rest") || strings.HasPrefix(r.URL.Path, "/api")
		switch user, _, _ := r.BasicAuth(); {
		case r.URL.Path == sessionPath && user == LeastUser:
			v.loginREST(w, r, next)
		case isREST && r.URL.Path != sessionPath && v.isLeastRequest(r, restSessionID):
			v.serveREST(w, r, next)
		case strings.HasPrefix(r.URL.Path, "/folder/") && (user == LeastUser || v.isLeastRequest(r, soap.SessionCookieName)):
			wanted := v.fileNeeds("[" + r.URL.Query().Get("dsName") + "]")
			serveIfAllowed(w, r, next, v.rights(r.Method+" /folder").demand(wanted))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (v *VCenter) isLeastRequest(r *http.Request, name string) bool {
	id := r.Header.Get(name)
	if cookie, err := r.Cookie(name); id == "" && err == nil {
		id = cookie.Value
	}
	_, least := v.least.sessions.Load(id)
	return least
}

// loginREST notes the session's ID, before the client can use it.
func (v *VCenter) loginREST(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	var session struct{ Value string }
	if json.Unmarshal(answer.Body.Bytes(), &session) == nil && session.Value != "" {
		v.least.sessions.Store(session.Value, true)
	}
	replay(w, answer)
}

func replay(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // the client may be gone
}

func (v *VCenter) serveREST(w http.ResponseWriter, r *http.Request, next http.Handler) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	action := cmp.Or(r.URL.Query().Get("~action"), r.URL.Query().Get("action"))
	rights := v.rights(strings.TrimSpace(r.Method + " " + r.URL.Path + " " + action))

	reads := r.Method == http.MethodGet || action == "find" || strings.HasPrefix(action, "list")
	wanted, err := v.restNeeds(r.URL.Path, action, reads, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if !reads || len(wanted) > 0 || rights.holds(systemRead, tagsAndLibraries) {
		serveIfAllowed(w, r, next, rights.demand(wanted))
		return
	}

	// Without that, a list is empty and an object is refused. What does not exist is not found, as for anybody.
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	switch {
	case answer.Code != http.StatusOK:
		replay(w, answer)
	case r.Method != http.MethodGet || !strings.HasPrefix(path.Base(r.URL.Path), "id:") && !strings.HasPrefix(r.URL.Path, vmTemplatePath):
		_, _ = io.WriteString(w, `{"value":[]}`)
	default:
		serveIfAllowed(w, r, next, rights.demand(needs{{systemRead, tagsAndLibraries}}))
	}
}

func serveIfAllowed(w http.ResponseWriter, r *http.Request, next http.Handler, fault *types.NoPermission) {
	if fault == nil {
		next.ServeHTTP(w, r)
		return
	}
	type message struct {
		Text string `json:"default_message"`
	}
	var refusal struct {
		Type  string `json:"type"`
		Value struct {
			Messages []message `json:"messages"`
		} `json:"value"`
	}
	refusal.Type = "com.vmware.vapi.std.errors.unauthorized"
	refusal.Value.Messages = []message{{fmt.Sprintf("%s is missing on %s", fault.PrivilegeId, fault.Object)}}
	w.WriteHeader(http.StatusForbidden)
	_ = json.NewEncoder(w).Encode(refusal) // the client may be gone
}

// restNeeds follows the vSphere Automation API's reference. It leaves plain reading to its caller.
func (v *VCenter) restNeeds(route, action string, reads bool, body []byte) (n needs, err error) {
	under := func(prefix string) bool { return strings.HasPrefix(route, prefix) }
	switch {
	case under(downloadPath), under(fileDataPath):
		n.add(&tagsAndLibraries, "ContentLibrary.DownloadSession")
	case under(storagePath):
		n.add(&tagsAndLibraries, "ContentLibrary.ReadStorage")
	case reads:
	case under(associationPath):
		return taggingNeeds(body)
	case under(ovfPath) && action == "deploy":
		return v.deployOVFNeeds(body)
	case under(ovfPath) && action == "filter":
		n.add(&tagsAndLibraries, systemRead)
	case under(vmTemplatePath) && action == "deploy":
		return v.deployTemplateNeeds(body)
	default:
		n.add(&tagsAndLibraries, unlisted)
	}
	return n, err
}

func taggingNeeds(body []byte) (n needs, err error) {
	type object struct{ Type, ID string }
	var request struct {
		One  object   `json:"object_id"`
		Many []object `json:"object_ids"`
	}
	err = json.Unmarshal(body, &request)
	n.add(&tagsAndLibraries, "InventoryService.Tagging.AttachTag")
	for _, tagged := range append(request.Many, request.One) {
		n.add(reference(tagged.Type, tagged.ID), "InventoryService.Tagging.ObjectAttachable")
	}
	return n, err
}

func (v *VCenter) deployOVFNeeds(body []byte) (needs, error) {
	var request vapi.Deploy
	err := json.Unmarshal(body, &request)
	pool := types.ManagedObjectReference{Type: "ResourcePool", Value: request.ResourcePoolID}
	n := importNeeds(pool, v.folderOrDefault(reference("Folder", request.FolderID)))
	n.add(&tagsAndLibraries, systemRead)
	n.add(reference("HostSystem", request.HostID), systemRead)
	n.add(reference("Datastore", request.DefaultDatastoreID), allocateSpace)
	for _, mapping := range request.NetworkMappings {
		// An ID does not say which of the two it is, and only what exists is checked.
		n.add(reference("Network", mapping.Value), assignNetwork)
		n.add(reference("DistributedVirtualPortgroup", mapping.Value), assignNetwork)
	}
	return n, err
}

func (v *VCenter) deployTemplateNeeds(body []byte) (n needs, err error) {
	var request struct{ Spec vapi.DeployTemplate }
	err = json.Unmarshal(body, &request)
	n.add(&tagsAndLibraries, vmProvisioning+"DeployTemplate")
	if place := request.Spec.Placement; place != nil {
		n.add(new(v.folderOrDefault(reference("Folder", place.Folder))), vmInventory+"CreateFromExisting")
		n.add(reference("ResourcePool", place.ResourcePool), assignToPool)
		n.add(reference("HostSystem", place.Host), systemRead)
	}
	for _, storage := range []*vapi.DiskStorage{request.Spec.VMHomeStorage, request.Spec.DiskStorage} {
		if storage != nil {
			n.add(reference("Datastore", storage.Datastore), allocateSpace)
		}
	}
	return n, err
}

// reference is nil for an ID that was left out.
func reference(kind, id string) *types.ManagedObjectReference {
	if id == "" {
		return nil
	}
	return &types.ManagedObjectReference{Type: kind, Value: id}
}
