package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/internal/keypair"
	"github.com/troupe-net/troupe/world/host/serve"
)

// Flags returns an option for one [serve.Main] or [serve.Run]. It adds --etcd, --cluster
// and their kin, with which the server joins a cluster and answers for all its
// matches. A server that is given none of them runs alone.
func Flags() serve.Option {
	var option serve.Option
	hidden.Set[fleet.Flags](&option, &flags{})
	return option
}

// flags implements [fleet.Flags].
type flags struct {
	config               Config
	etcd                 string
	linkFiles, etcdFiles files
}

// files names the PEM files of one kind of connection.
type files struct{ ca, cert, key string }

func flagNames() names {
	return names{"--etcd", "--cluster-name", "--cluster", "--cluster-advertise", "--cluster-ca, --cluster-cert and --cluster-key", "--private-network"}
}

func (f *flags) Declare(set *flag.FlagSet) {
	c := &f.config
	set.StringVar(&f.etcd, "etcd", "", "the `URLs`, between commas, of the etcd through which to join a cluster")
	set.StringVar(&c.Addr, "cluster", "", "the `address` at which to listen for the cluster's other nodes")
	set.StringVar(&c.Advertise, "cluster-advertise", "", "the `address` at which the other nodes reach this one (default: that of --cluster)")
	set.StringVar(&c.Name, "cluster-name", "", "the `name` that keeps this cluster apart from others in the same etcd (default: default)")
	set.StringVar(&f.linkFiles.ca, "cluster-ca", "", "a PEM `file` with the authority that signs the nodes' certificates")
	set.StringVar(&f.linkFiles.cert, "cluster-cert", "", "a PEM `file` with this node's certificate; it is read again when it changes")
	set.StringVar(&f.linkFiles.key, "cluster-key", "", "a PEM `file` with that certificate's key")
	set.StringVar(&f.etcdFiles.ca, "etcd-ca", "", "a PEM `file` with the authority that signs etcd's certificate (default: --cluster-ca)")
	set.StringVar(&f.etcdFiles.cert, "etcd-cert", "", "a PEM `file` with the certificate to show etcd (default: --cluster-cert)")
	set.StringVar(&f.etcdFiles.key, "etcd-key", "", "a PEM `file` with that certificate's key (default: --cluster-key)")
	set.BoolVar(&c.PrivateNetwork, "private-network", false, "true if nobody else can reach the nodes or etcd, which then need no TLS")
}

func (f *flags) alone() bool {
	c := f.config
	return f.etcd+c.Addr+c.Advertise+c.Name == "" && f.linkFiles == files{} && f.etcdFiles == files{}
}

func (f *flags) Check() error {
	if f.alone() {
		return nil
	}
	_, err := f.resolve(zap.NewNop())
	return err
}

func (f *flags) Join(ctx context.Context, h fleet.Host) (fleet.Cluster, error) {
	if f.alone() {
		return nil, nil
	}
	config, err := f.resolve(h.Logger())
	if err != nil {
		return nil, err
	}
	c, err := join(ctx, h, config)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (f *flags) resolve(log *zap.Logger) (c Config, err error) {
	c = f.config
	c.Etcd = strings.FieldsFunc(f.etcd, func(r rune) bool { return r == ',' || r == ' ' })
	link, etcd := f.linkFiles, f.etcdFiles
	if link != (files{}) && (link.ca == "" || link.cert == "" || link.key == "") {
		return c, errors.New("--cluster-ca, --cluster-cert and --cluster-key go together; give all three")
	}
	if (etcd.cert == "") != (etcd.key == "") {
		return c, errors.New("--etcd-cert and --etcd-key go together; give both")
	}
	if etcd != (files{}) && !strings.HasPrefix(f.etcd, "https:") {
		return c, errors.New("--etcd-ca, --etcd-cert and --etcd-key are for TLS; give --etcd URLs with https")
	}
	if c.TLS, err = link.load("--cluster", log); err != nil {
		return c, err
	}
	if c.EtcdTLS, err = (files{cmp.Or(etcd.ca, link.ca), cmp.Or(etcd.cert, link.cert), cmp.Or(etcd.key, link.key)}).load("--etcd", log); err != nil {
		return c, err
	}
	err = c.resolve(flagNames())
	return c, err
}

// load returns nil if no file is named.
func (f files) load(flag string, log *zap.Logger) (*tls.Config, error) {
	if f == (files{}) {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.ca != "" {
		text, err := os.ReadFile(f.ca)
		if config.RootCAs = x509.NewCertPool(); err == nil && !config.RootCAs.AppendCertsFromPEM(text) {
			err = errors.New("it has no certificate")
		}
		if err != nil {
			return nil, fmt.Errorf("%s-ca cannot be used: %w; give a PEM certificate", flag, err)
		}
	}
	if f.cert != "" {
		pair, err := keypair.Load(f.cert, f.key, log)
		if err != nil {
			return nil, fmt.Errorf("%s-cert and %[1]s-key cannot be used: %w; give a PEM certificate and its PEM key", flag, err)
		}
		config.GetCertificate = pair.Get
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.Current(), nil }
	}
	return config, nil
}
