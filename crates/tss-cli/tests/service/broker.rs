//! Machines with no address, through a real broker.

use super::*;

#[test]
fn a_restart_of_the_broker_delays_signing() {
    let mut site = Site::with_key(true);
    fs::write(site.path("long"), vec![7; 5 << 20]).unwrap();
    for pause in [0, 20, 60] {
        let mut signing = site.spawn("a", "sign long --key k");
        std::thread::sleep(std::time::Duration::from_millis(pause));
        site.start_broker();
        assert!(signing.0.wait().unwrap().success());
    }
    site.expect("c", "refresh k", 0);
}

#[test]
fn a_request_reaches_a_signer_who_is_never_online_with_the_requester_until_it_has_approved() {
    let mut site = Site::with_key(true);
    site.stop("b");
    site.stop("c");
    assert_says(site.expect("a", "sign message --key k --wait 1s", 4), "b (no link");
    site.stop("a");

    site.restart("b", "");
    let request = site.pending("b");
    assert_eq!(request["message"]["text"], "pay 5 coins");
    site.expect("b", &format!("approve {}", request["id"].as_str().unwrap()), 0);
    site.restart("a", "");
    site.expect("a", "sign message --key k", 0);
}
