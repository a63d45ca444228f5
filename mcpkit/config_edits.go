package mcpkit

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// edits are what a program did to a file's servers before it loaded them. A
// reload makes them again on the file's new content: a three-way merge.
type edits struct {
	path         string
	base, edited []ServerConfig
	sections     *sync.Map // that it read, which it does not do again
}

func (c *Config) edits() edits { return edits{c.path, c.declared, cloneServers(c.Servers), c.sections} }

// apply returns the servers of the file's new content, as the program would have them.
func (e edits) apply(file []ServerConfig) []ServerConfig {
	var merged []ServerConfig
	for _, mine := range e.edited {
		name := mine.Name
		if mine.origin.path == e.path {
			name = mine.origin.name
		}
		if base := named(e.base, name); base == nil { // the program's own
			merged = append(merged, mine)
		} else if now := named(file, name); now != nil {
			merged = append(merged, mergeServer(*base, mine, *now))
		}
	}
	for _, now := range file {
		if named(e.base, now.Name) != nil {
			continue
		}
		// A new entry cannot take the name of the program's server, as Load will say, but it restricts that one.
		mine := named(merged, now.Name)
		if mine != nil {
			mine.restrict(ServerConfig{}, now)
		}
		if mine == nil || !now.Disabled {
			merged = append(merged, now)
		}
	}
	return merged
}

func named(servers []ServerConfig, name string) *ServerConfig {
	if i := slices.IndexFunc(servers, func(c ServerConfig) bool { return c.Name == name }); i >= 0 {
		return &servers[i]
	}
	return nil
}

// mergeServer joins the program's and the file's changes of base. Every field
// that a file can set has a line here or in restrict, which a test holds to.
func mergeServer(base, mine, file ServerConfig) ServerConfig {
	c := mine
	c.Command = mergeValue(base.Command, mine.Command, file.Command)
	c.Args = mergeList(base.Args, mine.Args, file.Args)
	c.Env = mergeMap(base.Env, mine.Env, file.Env, func(a, b string) bool { return a == b })
	c.Dir = mergeValue(base.Dir, mine.Dir, file.Dir)
	c.URL = mergeValue(base.URL, mine.URL, file.URL)
	c.Transport = mergeValue(base.Transport, mine.Transport, file.Transport)
	c.Headers = mergeMap(base.Headers, mine.Headers, file.Headers, strings.EqualFold)
	c.OAuthClient = mergeOAuth(base.OAuthClient, mine.OAuthClient, file.OAuthClient)
	c.headersHelper, c.warnings = mergeValue(base.headersHelper, mine.headersHelper, file.headersHelper), file.warnings
	c.Prefix = mergeValue(base.Prefix, mine.Prefix, file.Prefix)
	c.Roots = mergeList(base.Roots, mine.Roots, file.Roots)
	c.Timeout = mergeValue(base.Timeout, mine.Timeout, file.Timeout)
	c.restrict(base, file)
	if !slices.Equal(file.secrets, base.secrets) {
		c.secrets = slices.Concat(mine.secrets, file.secrets) // the program may have kept an old one
	}
	if file.fault != base.fault {
		c.fault, c.unenforced = file.fault, file.unenforced
	}
	return c
}

func mergeOAuth(base, mine, file OAuthClient) OAuthClient {
	return OAuthClient{
		ID: mergeValue(base.ID, mine.ID, file.ID), Secret: mergeValue(base.Secret, mine.Secret, file.Secret),
		Scopes: mergeList(base.Scopes, mine.Scopes, file.Scopes), Grant: mergeValue(base.Grant, mine.Grant, file.Grant),
		CallbackPort: mergeValue(base.CallbackPort, mine.CallbackPort, file.CallbackPort),
	}
}

// restrict takes on the file's changes of base's restrictions, and drops none that the program made.
func (c *ServerConfig) restrict(base, file ServerConfig) {
	c.Disabled = mergeValue(base.Disabled, c.Disabled, file.Disabled)
	c.withheld = file.withheld
	if reflect.DeepEqual(c.Capabilities, base.Capabilities) {
		c.Capabilities = file.Capabilities
	} else if file.Capabilities != nil && !reflect.DeepEqual(file.Capabilities, base.Capabilities) {
		mine := c.Capabilities
		c.Capabilities = slices.DeleteFunc(slices.Clone(file.Capabilities), func(name string) bool { return mine != nil && !slices.Contains(mine, name) })
	}
	if !slices.Equal(file.ExcludeTools, base.ExcludeTools) {
		added := slices.DeleteFunc(slices.Clone(c.ExcludeTools), func(p string) bool { return slices.Contains(base.ExcludeTools, p) })
		c.ExcludeTools = slices.Concat(file.ExcludeTools, added)
	}
	if reflect.DeepEqual(c.IncludeTools, base.IncludeTools) {
		c.IncludeTools = file.IncludeTools
	} else if !reflect.DeepEqual(file.IncludeTools, base.IncludeTools) {
		c.alsoInclude = file.IncludeTools
	}
}

// mergeValue prefers the program's value, if it set one.
func mergeValue[T any](base, mine, file T) T {
	if reflect.DeepEqual(mine, base) {
		return file
	}
	return mine
}

// mergeList keeps what the program put before or after the file's items. Any other change replaces them.
func mergeList(base, mine, file []string) []string {
	if len(mine) > len(base) {
		for i := range len(mine) - len(base) + 1 {
			if rest := i + len(base); slices.Equal(mine[i:rest], base) {
				return slices.Concat(mine[:i], file, mine[rest:])
			}
		}
	}
	return mergeValue(base, mine, file)
}

// mergeMap keeps the entries that the program set or deleted.
func mergeMap(base, mine, file map[string]string, sameKey func(a, b string) bool) map[string]string {
	if maps.Equal(file, base) {
		return mine
	}
	set := maps.Clone(mine)
	maps.DeleteFunc(set, func(key, value string) bool { was, ok := base[key]; return ok && was == value })
	merged := map[string]string{}
	for key, value := range file {
		_, had := base[key]
		_, kept := mine[key]
		overridden := slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(k string) bool { return sameKey(k, key) })
		if (kept || !had) && !overridden {
			merged[key] = value
		}
	}
	maps.Copy(merged, set)
	return merged
}

// cloneServers copies what a program could go on to change in place.
func cloneServers(servers []ServerConfig) []ServerConfig {
	servers = slices.Clone(servers)
	for i := range servers {
		c := &servers[i]
		c.Args, c.Roots = slices.Clone(c.Args), slices.Clone(c.Roots)
		c.Env, c.Headers = maps.Clone(c.Env), maps.Clone(c.Headers)
		c.IncludeTools, c.ExcludeTools = slices.Clone(c.IncludeTools), slices.Clone(c.ExcludeTools)
		c.Capabilities, c.OAuthClient.Scopes = slices.Clone(c.Capabilities), slices.Clone(c.OAuthClient.Scopes)
		if c.Prefix != nil {
			c.Prefix = new(*c.Prefix)
		}
	}
	return servers
}

// sameServer reports whether a running server may stay. A reload leaves out the
// fields that no file can change, since a func equals nothing, not even itself.
func sameServer(a, b ServerConfig, reloading bool) bool {
	if b.origin, b.warnings = a.origin, a.warnings; reloading {
		a.OAuth, a.HTTPClient, a.Server, a.Dial = nil, nil, nil, nil
		b.OAuth, b.HTTPClient, b.Server, b.Dial = nil, nil, nil, nil
	}
	return reflect.DeepEqual(a, b)
}
