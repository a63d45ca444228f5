// Floor is the least that a Go gateway does: it passes HTTP on to one server,
// and knows nothing of MCP.
package main

import (
	"flag"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
)

// buffers spares each request the 32 kB that the proxy would allocate.
type buffers struct{ pool sync.Pool }

type buffer = [32 << 10]byte

func (b *buffers) Get() []byte     { return b.pool.Get().(*buffer)[:] }
func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }

func main() {
	addr := flag.String("addr", "", "serve HTTP on this `address`")
	server := flag.String("server", "", "the server's `URL`")
	flag.Parse()
	target, err := url.Parse(*server)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(*addr, &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = target, "" },
		BufferPool: &buffers{sync.Pool{New: func() any { return new(buffer) }}},
	}))
}
