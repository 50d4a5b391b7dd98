//! No blind signing.

use super::*;

/// A 2-of-2 key `k`, after which machine 2 has `policy`.
async fn pair(site: &Site, policy: &str) -> [Arc<Node>; 2] {
    let [one, two] = site.start_all(OPEN).await;
    submit(&one, "k", keygen(2, &[1, 2])).await.unwrap();
    let nodes = [one, site.restart(two, policy).await];
    linked(&nodes).await;
    nodes
}

#[tokio::test]
async fn by_default_each_action_waits_for_the_operator_and_is_recorded() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = site.start_all("").await;
    let jobs = [
        ("keygen", keygen(2, &[1, 2])),
        ("sign", sign("pay 5")),
        ("refresh", Job::Refresh { revive: false }),
        ("reshare", Job::Reshare(Shape::default())),
    ];
    for (action, job) in jobs {
        assert_fails(
            try_briefly(&one, "k", job.clone()).await,
            Kind::Unavailable,
            "m2 (its operator",
        );
        assert_eq!(events(&two, action).await, []);
        let (report, seen) = tokio::join!(submit(&one, "k", job), decide_next(&two, true));
        assert_eq!(report.unwrap().parties, ["m1", "m2"]);
        assert_eq!((&*seen.action, &*seen.requester), (action, "m1"));
        assert_eq!(events(&two, action).await, [Event::Approved, Event::Joined, Event::Finished]);
        assert!(two.pending().is_empty());
    }
}

#[tokio::test]
async fn an_approval_outlasts_restarts_serves_once_and_covers_one_message() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = pair(&site, "").await;
    try_briefly(&one, "k", sign("pay 5")).await.unwrap_err();
    let two = site.restart(two, "").await;
    assert!(decide_next(&two, true).await.lines().contains(&("text", "pay 5".into())));
    let (one, two) = (site.restart(one, "").await, site.restart(two, "").await);
    linked(&[one.clone(), two.clone()]).await;

    assert_fails(try_briefly(&one, "k", sign("pay 6")).await, Kind::Unavailable, "not approved");
    submit(&one, "k", sign("pay 5")).await.unwrap();
    assert_fails(try_briefly(&one, "k", sign("pay 5")).await, Kind::Unavailable, "not approved");
}

#[tokio::test]
async fn a_denial_ends_the_request_and_takes_back_an_approval() {
    let site = Site::new(&[HOLDER; 2]);
    let [one, two] = pair(&site, "").await;
    let (denied, _) = tokio::join!(submit(&one, "k", sign("a")), decide_next(&two, false));
    assert_fails(denied, Kind::Denied, "m2: its operator denied");

    try_briefly(&one, "k", sign("b")).await.unwrap_err();
    let request = decide_next(&two, true).await.id;
    two.decide(request, false).await.unwrap();
    assert_fails(submit(&one, "k", sign("b")).await, Kind::Denied, "denied");
    assert!(!events(&two, "sign").await.contains(&Event::Joined));
}

#[tokio::test]
async fn a_request_that_others_signed_leaves_the_list() {
    let site = Site::new(&[HOLDER; 3]);
    let [one, two, three] = site.start_all(OPEN).await;
    submit(&one, "k", keygen(2, &[1, 2, 3])).await.unwrap();
    let (two, three) = (site.restart(two, "").await, site.restart(three, "").await);
    let decisions = async {
        until(|| two.pending().pop()).await;
        decide_next(&three, true).await
    };
    let (report, _) = tokio::join!(submit(&one, "k", sign("a")), decisions);
    assert_eq!(report.unwrap().parties, ["m1", "m3"]);
    until(|| two.pending().is_empty().then_some(())).await;
}

#[tokio::test]
async fn a_policy_covers_only_its_requesters_actions_and_keys() {
    let site = Site::new(&[HOLDER, HOLDER, REQUESTER]);
    let [one, two, three] = site.start_all(OPEN).await;
    for key in ["release-1", "treasury"] {
        submit(&one, key, keygen(2, &[1, 2])).await.unwrap();
    }
    let two = site.restart(two, "[[allow]]\nrequesters = [' M3 ']\nkeys = ['Release-*']").await;
    linked(&[one.clone(), two, three.clone()]).await;

    submit(&three, "RELEASE-1", sign("a")).await.unwrap();
    for (node, key, job) in [
        (&one, "release-1", sign("a")),
        (&three, "treasury", sign("a")),
        (&three, "release-1", Job::Refresh { revive: false }),
    ] {
        assert_fails(try_briefly(node, key, job).await, Kind::Unavailable, "not approved");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_sees_the_request_and_approves_denies_or_leaves_it() {
    let script = r#"case $(cat) in *\"text\":\"good\"*) exit 0;; *bad\"*) exit 1;; esac; exit 2"#;
    let site = Site::new(&[HOLDER; 2]);
    let policy =
        format!("[[allow]]\nkeys = ['*']\nrequesters = ['m1']\ncommand = ['sh', '-c', '{script}']");
    let [one, two] = pair(&site, &policy).await;
    submit(&one, "k", sign("good")).await.unwrap();
    assert_fails(submit(&one, "k", sign("bad")).await, Kind::Denied, "its policy denied");
    let (report, _) = tokio::join!(submit(&one, "k", sign("odd")), decide_next(&two, true));
    report.unwrap();

    let two = site
        .restart(two, "[[allow]]\nkeys = ['*']\nrequesters = ['*']\ncommand = ['/no/such']")
        .await;
    let (report, _) = tokio::join!(submit(&one, "k", sign("good")), decide_next(&two, false));
    assert_fails(report, Kind::Denied, "its operator denied");
}

#[tokio::test]
async fn neither_a_backup_nor_another_roster_keeps_an_approval() {
    let mut site = Site::new(&[HOLDER; 2]);
    let [one, two] = pair(&site, "").await;
    try_briefly(&one, "k", sign("a")).await.unwrap_err();
    decide_next(&two, true).await;
    let backup = site.directory.path().join("backup");
    two.backup(backup.clone()).await.unwrap();
    stop(two).await;

    site.home(9).restore(&backup, &site.key).unwrap();
    let restored = site.start(9, "").await;
    assert!(restored.pending().is_empty() && restored.keys().await.unwrap().len() == 1);
    stop(restored).await;

    let two = site.start(2, "").await;
    assert_eq!(two.pending().len(), 1);
    site.machines[0].name = name("someone else");
    assert!(site.restart(two, "").await.pending().is_empty());
}
