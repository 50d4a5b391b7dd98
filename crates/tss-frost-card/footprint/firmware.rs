//! The least firmware that keeps all of the applet's code. It is linked and measured, and never run.
#![no_std]
#![no_main]

use core::{hint::black_box, mem::MaybeUninit};

use tss_frost_card::{Applet, Coprocessor, Curve, Fault, Features, Point, Settings};

/// Hardware of which the optimiser may assume nothing.
struct Opaque;

fn call<A, R>(arguments: A) -> R {
    black_box::<fn(A) -> R>(|_| panic!())(arguments)
}

impl Coprocessor for Opaque {
    fn features(&self) -> Features {
        call(())
    }

    fn random(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        call(bytes)
    }

    fn sha256(&self, parts: &mut dyn Iterator<Item = &[u8]>) -> [u8; 32] {
        call(parts)
    }

    fn rsa(&self, base: &mut [u8], exponent: &[u8; 32], modulus: &[u8]) -> Result<(), Fault> {
        call((base, exponent, modulus))
    }

    fn ecdh_x(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<[u8; 32], Fault> {
        call((curve, scalar, point))
    }

    fn ecdh_xy(&self, curve: Curve, scalar: &[u8; 32], point: &Point) -> Result<Point, Fault> {
        call((curve, scalar, point))
    }

    fn generic_mapping(
        &self,
        curve: Curve,
        scalar: &[u8; 32],
        point: &Point,
        addend: &Point,
    ) -> Result<Point, Fault> {
        call((curve, scalar, point, addend))
    }
}

#[unsafe(no_mangle)]
static mut STATE: MaybeUninit<Applet<Opaque>> = MaybeUninit::uninit();

#[unsafe(no_mangle)]
#[inline(never)]
fn install(place: &mut Option<Applet<Opaque>>, settings: Settings, pin: &[u8]) {
    *place = Applet::install(Opaque, settings, pin).ok();
}

#[unsafe(no_mangle)]
#[inline(never)]
fn process(applet: &mut Applet<Opaque>, command: &[u8]) {
    black_box(&*applet.process(command));
}

#[unsafe(no_mangle)]
fn _start() {
    black_box((&raw mut STATE, install as *const (), process as *const ()));
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
