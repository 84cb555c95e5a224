//! Who may be a host, and how hosts reach etcd.

use std::process::Command;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use worldd_loadtest::Daemon;
use worldd_loadtest::services::{Service, host_variables, program};

use crate::rig::{Rig, wait_until};

#[test]
fn a_second_host_of_one_name_or_with_another_bucket_is_told_so() {
    let mut rig = Rig::new(1, &[]);
    let refusal = |name, settings| format!("{:#}", rig.start(name, settings).err().unwrap());
    assert!(refusal("H0", &[]).contains("another host is named h0"));
    assert!(refusal("h1", &[("CLUSTER_BUCKET", "s3://worlds/other")]).contains("h0 uses another bucket"));
    assert!(refusal("h1", &[("CLUSTER_LISTEN", "0.0.0.0:0")]).contains("cluster.advertise"));
    rig.hosts[0].to_etcd.set(crate::tap::Mode::Refusing);
    let cut_off = format!("http://{}", rig.hosts[0].to_etcd.address);
    assert!(refusal("h1", &[("CLUSTER_ETCD", &cut_off)]).contains(&format!("etcd at {cut_off}")));
    rig.hosts[0].to_etcd.set(crate::tap::Mode::Open);

    // Its own last lease is no other host.
    rig.hosts[0].daemon.restart().unwrap();
    rig.hosts[0].daemon.stop().unwrap();
    let stopped = rig.command("fill --min 0,0,0 --max 1,1,1 stone", &rig.hosts[0].daemon.data_dir());
    assert!(stopped["error"]["message"].as_str().unwrap().contains("s3://worlds/cluster"), "{stopped}");
}

#[test]
fn etcd_is_reached_over_tls_with_a_certificate_and_a_password() {
    let rig = Rig::new(0, &[]);
    let file = |name: &str, text: String| {
        std::fs::write(rig.folder.path().join(name), text).unwrap();
        rig.folder.path().join(name).to_str().unwrap().to_owned()
    };
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    root.distinguished_name.push(rcgen::DnType::CommonName, "the authority");
    let (root, key) = (
        CertifiedIssuer::self_signed(root, KeyPair::generate().unwrap()).unwrap(),
        KeyPair::generate().unwrap(),
    );
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &root).unwrap();
    // As an editor on Windows would save it.
    let edited = file("edited.pem", format!("\u{feff}{}", root.pem().replace('\n', "\r\n")));
    let (root, leaf, key) =
        (file("root.pem", root.pem()), file("leaf.pem", leaf.pem()), file("key.pem", key.serialize_pem()));
    let etcd = Service::etcd(Some(&format!(
        "--cert-file {leaf} --key-file {key} --trusted-ca-file {root} --auth-token-ttl 2"
    )))
    .unwrap();
    let url = format!("https://{}", etcd.address);
    for line in [
        "user add root:other",
        "user add w:secret",
        "role add w",
        "role grant-permission w readwrite worldd/ --prefix",
        "user grant-role w w",
        "auth enable",
    ] {
        let mut command = Command::new(program("etcdctl").unwrap());
        command.env_clear().args(["--endpoints", &url, "--cacert", &root, "--cert", &leaf, "--key", &key]);
        assert!(command.args(line.split(' ')).output().unwrap().status.success(), "{line}");
    }
    let start = |password: &str, authority: &str| {
        let settings = [
            ("CLUSTER_ETCD", &*url),
            ("CLUSTER_ETCD_USER", "w"),
            ("CLUSTER_ETCD_AUTHORITY", authority),
            ("CLUSTER_ETCD_CERTIFICATE", &leaf),
            ("CLUSTER_ETCD_KEY", &key),
        ];
        let mut variables = host_variables("h0", [etcd.address, rig.minio.address], &settings);
        variables.push(("ETCD_PASSWORD".into(), password.into()));
        Daemon::start_in(2, &[], variables).map_err(|error| format!("{error:#}"))
    };
    assert!(start("wrong", &root).unwrap_err().contains("password"));
    assert!(start("secret", "").unwrap_err().contains("certificate"));
    let host = start("secret", &edited).unwrap();
    // Its token has run out by then.
    std::thread::sleep(std::time::Duration::from_secs(4));
    host.api().call("PUT", "worlds/other", "{}").unwrap();
    wait_until(|| host.api().call("GET", "cluster", "").unwrap().to_string().contains("other"));
}
