package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Config says which cluster to join, and how. Etcd and Addr are required.
type Config struct {
	// Etcd holds the URLs of etcd's members, such as "http://127.0.0.1:2379".
	Etcd []string
	// EtcdTLS is for URLs with https. The default is the field TLS.
	EtcdTLS *tls.Config
	// Name keeps apart the clusters that share an etcd. The default is "default".
	Name string

	// Addr is the TCP address to bind for the other nodes.
	Addr string
	// Advertise is the address at which they reach it, and so the node's name. The
	// default is the bound address, so a wildcard in Addr needs it.
	Advertise string
	// TLS has the node's certificate, for both ends of a link, and in RootCAs the
	// authority that signs those of all nodes. Each end verifies the other.
	TLS *tls.Config
	// PrivateNetwork allows links and etcd without TLS beyond loopback. Whoever
	// reaches either has full control of the cluster.
	PrivateNetwork bool
}

var clusterName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// names is what errors call the settings: fields, or flags.
type names struct{ etcd, name, addr, advertise, tls, private string }

func fieldNames() names {
	return names{"Etcd", "Name", "Addr", "Advertise", "TLS", "PrivateNetwork"}
}

// resolve fills in the defaults, or returns all that is wrong.
func (c *Config) resolve(n names) error {
	c.Name, c.EtcdTLS = cmp.Or(c.Name, "default"), cmp.Or(c.EtcdTLS, asClient(c.TLS))
	var misnamed error
	if !clusterName.MatchString(c.Name) {
		misnamed = fmt.Errorf(`%s is %.100q; make it up to 64 letters, digits and any of "-_."`, n.name, c.Name)
	}
	return errors.Join(misnamed, c.checkEtcd(n), c.checkLinks(n))
}

func (c *Config) checkEtcd(n names) error {
	if len(c.Etcd) == 0 {
		return fmt.Errorf("%s is missing; give the URL of etcd, such as http://127.0.0.1:2379", n.etcd)
	}
	for _, text := range c.Etcd {
		switch u, err := url.Parse(text); {
		case strings.Contains(text, "@"):
			return fmt.Errorf("%s has a user's name; authenticate with a client certificate instead", n.etcd)
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Port() == "" || strings.TrimSuffix(text, "/") != u.Scheme+"://"+u.Host:
			return fmt.Errorf("%s has %.100q; write it like http://127.0.0.1:2379", n.etcd, text)
		case !strings.HasPrefix(c.Etcd[0], u.Scheme+":"): // etcd's client goes by the first.
			return fmt.Errorf("%s mixes http and https; use one for all members", n.etcd)
		case u.Scheme == "http" && !isLoopback(u.Hostname()) && !c.PrivateNetwork:
			return fmt.Errorf("%s has %s, which is beyond this machine and has no TLS; use https, or set %s if nobody else can reach that network", n.etcd, text, n.private)
		}
	}
	return nil
}

func (c *Config) checkLinks(n names) error {
	bound, _, ok := splitAddress(c.Addr)
	if !ok {
		return fmt.Errorf("%s is %.100q; give the address at which this node listens for the others, as host:port", n.addr, c.Addr)
	}
	reached, port, ok := splitAddress(cmp.Or(c.Advertise, c.Addr))
	switch {
	case c.Advertise != "" && (!ok || port == 0 || isWildcard(reached)):
		return fmt.Errorf("%s is %.100q; give the address at which the other nodes reach this one, as host:port", n.advertise, c.Advertise)
	case isWildcard(reached):
		return fmt.Errorf("%s is %s, which binds every interface; set %s to the address at which the other nodes reach this one", n.addr, c.Addr, n.advertise)
	case c.TLS != nil:
		if err := checkCertificate(c.TLS, reached); err != nil {
			return fmt.Errorf("%s cannot be used: %w; give the cluster's authority, and a certificate from it for %s as both server and client", n.tls, err, reached)
		}
	case !c.PrivateNetwork && (!isLoopback(bound) || !isLoopback(reached)):
		return fmt.Errorf("%s would give full control of the cluster to whoever reaches %s; set %s, or %s if nobody else can reach that network",
			n.addr, cmp.Or(c.Advertise, c.Addr), n.tls, n.private)
	}
	return nil
}

// checkCertificate finds at the start what the other nodes would find at each handshake.
func checkCertificate(config *tls.Config, name string) error {
	if config.RootCAs == nil || config.InsecureSkipVerify {
		return errors.New("it trusts others than the cluster's own authority")
	}
	own, err := ownCertificate(config)
	if err != nil {
		return err
	}
	chain, err := x509.ParseCertificates(slices.Concat(own.Certificate...))
	if err != nil || len(chain) == 0 {
		return errors.Join(errors.New("its certificate cannot be read"), err)
	}
	options := x509.VerifyOptions{DNSName: name, Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		options.KeyUsages = []x509.ExtKeyUsage{usage}
		if _, err := chain[0].Verify(options); err != nil {
			return err
		}
	}
	return nil
}

func ownCertificate(config *tls.Config) (own *tls.Certificate, err error) {
	if len(config.Certificates) > 0 {
		own = &config.Certificates[0]
	} else if config.GetCertificate != nil {
		own, err = config.GetCertificate(&tls.ClientHelloInfo{})
	}
	if own == nil && err == nil {
		err = errors.New("it has no certificate")
	}
	return own, err
}

// mutual returns a configuration with which both ends of a link show and verify certificates.
func mutual(config *tls.Config) *tls.Config {
	both := asClient(config)
	both.ClientAuth, both.ClientCAs = tls.RequireAndVerifyClientCert, cmp.Or(config.ClientCAs, config.RootCAs)
	both.MinVersion, both.GetConfigForClient = tls.VersionTLS13, nil
	return both
}

// asClient returns a copy that also shows its certificate as a client, which
// GetCertificate alone does not. It returns nil for nil.
func asClient(config *tls.Config) *tls.Config {
	client := config.Clone()
	if client != nil && client.GetClientCertificate == nil {
		client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return ownCertificate(config) }
	}
	return client
}

func splitAddress(address string) (host string, port int, ok bool) {
	host, text, err := net.SplitHostPort(address)
	number, wrong := strconv.ParseUint(text, 10, 16)
	return host, int(number), err == nil && wrong == nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func isWildcard(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "" || err == nil && ip.IsUnspecified()
}
