//! How the dashboard is served. `clients/viewer/tests/e2e/dashboard.test.ts` has what it shows.

use serde_json::json;

use crate::support::Folder;

#[test]
fn it_is_served_beside_an_operators_own_pages_and_its_link_logs_in() {
    let folder = Folder::new();
    let site = folder.0.path().join("site");
    std::fs::create_dir_all(site.join("dashboard")).unwrap();
    std::fs::write(site.join("dashboard/mine.txt"), "mine").unwrap();
    let config = "[web]\nroot = 'site'\norigins = ['https://friend.example']";
    std::fs::write(folder.0.path().join("worldd.toml"), config).unwrap();
    let daemon = folder.serve("--generator void --config worldd.toml");
    let (api, agent) = (&daemon.api, ureq::Agent::config_builder().proxy(None).build().new_agent());

    let page = agent.get(format!("{}/dashboard/", api.endpoint.http)).call().unwrap();
    let [kind, policy] =
        ["content-type", "content-security-policy"].map(|it| page.headers()[it].to_str().unwrap());
    assert_eq!((ureq::ResponseExt::get_uri(&page).path(), kind), ("/dashboard", "text/html"));
    assert!(
        policy.starts_with("default-src 'none'") && policy.ends_with("frame-ancestors 'none'"),
        "{policy}"
    );
    assert_eq!(api.raw("GET", "/dashboard/mine.txt", &[], "").unwrap(), (200, "mine".into()));

    let link = folder.run("dashboard").stdout;
    let code = link.trim().strip_prefix(&format!("{}/dashboard#login=", api.endpoint.http)).unwrap();
    assert_eq!(api.raw("POST", "/login", &[], &json!({"code": code}).to_string()).unwrap().0, 200);
    let link = folder.run("dashboard --url https://example.org/game/").stdout;
    assert!(link.starts_with("https://example.org/game/dashboard#login="), "{link}");
}
