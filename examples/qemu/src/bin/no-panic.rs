//! Links only if nothing in flow-nostd's public interface can panic: the panic handler calls a
//! symbol that does not exist. `black_box` hides every input from the optimiser.
//!
//! It is built, never run.

#![no_std]
#![no_main]

use core::fmt::Write;
use core::hint::black_box;

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use flow_nostd::{Arithmetic, BorrowedFlow, Fixed, FixedFlow, Float, Flow, GenericFlow};
use flow_nostd::{
    ConditionalFlow, DynamicConditionalFlow, FixedConditionalFlow, GenericConditionalFlow,
};
use flow_nostd::{
    Layer, Monitor, Place, Policy, Response, Scorer, Slope, Vector2, base_log_prob, dot, file,
};
use flow_nostd::{Machine, MachineState};
use programs::{Generator, MODEL};
use rand_core::SeedableRng;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn flow_nostd_can_panic() -> !;
    }
    flow_nostd_can_panic()
}

#[entry]
fn main() -> ! {
    loop {
        let bytes = black_box(MODEL);
        load::<Float>(bytes);
        load::<Fixed>(bytes);
        load_family::<Float>(bytes);
        load_family::<Fixed>(bytes);
        load_machine(bytes);
        parts(bytes);
        // The tests set this, to see the link fail.
        if option_env!("FLOW_PANIC").is_some() {
            black_box(bytes[black_box(0)]);
        }
    }
}

fn point() -> Vector2<f32> {
    black_box(Vector2::zeros())
}

fn load<A: Arithmetic>(bytes: &[u8]) {
    match GenericFlow::<A, 16>::from_bytes(bytes) {
        Ok(flow) => use_flow(&flow),
        Err(error) => _ = black_box(write!(Sink, "{error}")),
    }
    let mut room = [Place::default(); 16];
    if let Ok(flow) = BorrowedFlow::<A>::from_bytes_in(bytes, black_box(&mut room[..])) {
        use_flow(&flow);
    }
}

fn load_family<A: Arithmetic>(bytes: &[u8]) {
    if let Ok(family) = GenericConditionalFlow::<A, 16, 2>::from_bytes(bytes) {
        let family = black_box(&family);
        black_box((family.given(point().into()), family.ranges(), family.alarm()));
        watch(family);
    }
    let ((places, slopes), room) = black_box(((&mut [][..], &mut [] as &mut [Slope]), &mut [][..]));
    if let Ok(family) = DynamicConditionalFlow::<A, _, _>::from_bytes_in(bytes, places, slopes) {
        black_box(black_box(&family).given_in(black_box(&[]), room));
    }
}

fn load_machine(bytes: &[u8]) {
    black_box(Machine::embed(bytes));
    let Ok(machine) = Machine::from_bytes(bytes) else { return };
    let (machine, mut state) = black_box((&machine, MachineState::QUIET));
    black_box(machine.update(&mut state, black_box(&mut []), black_box(&[])));
    black_box((machine.name(black_box(0)), machine.width(), machine.window(), machine.threshold()));
    if let Some(monitor) = machine.monitor::<4>() {
        black_box(black_box(monitor).update(black_box(&[])));
    }
}

fn use_flow<A: Arithmetic, const N: usize, S: AsRef<[Place]>>(flow: &GenericFlow<A, N, S>) {
    let flow = black_box(flow);
    black_box(flow.sample(&mut Generator::seed_from_u64(black_box(0))));
    black_box(flow.sample_with(|| black_box(0)));
    black_box(flow.draw(&mut Generator::seed_from_u64(black_box(0))));
    black_box((flow.draw_with(|| black_box(0)), black_box(flow.alarm()).update(black_box(true))));
    black_box((flow.log_prob(point()), flow.is_anomaly(point()), flow.threshold()));
    black_box((flow.to_data(point()), flow.to_base(point())));
    watch(flow);
}

fn watch(model: &impl Scorer) {
    if let Ok(policy) = Policy::from_bytes(black_box(MODEL)) {
        black_box(black_box(Monitor::new(model, policy)).update(black_box(&[])));
    }
}

fn parts(bytes: &[u8]) {
    let layer = black_box(Layer::new(point(), point(), point().x).lift(0f32));
    black_box((layer.forward(point()), layer.inverse(point())));
    black_box((Response::new(point().x, layer.c), Response::solve(point().x, layer.c)));
    black_box((base_log_prob(point()), dot(point(), point())));

    black_box((file::shape(bytes).ok(), Flow::<3>::embed(bytes), FixedFlow::<3>::embed(bytes)));
    black_box((ConditionalFlow::<3, 1>::embed(bytes), FixedConditionalFlow::<3, 1>::embed(bytes)));
    let Ok(header) = file::decode(bytes, |layer| black_box((layer, Ok(()))).1) else { return };
    black_box(file::encode(&header, black_box(&[layer][..]), black_box(&mut [0; 128][..])));
    if let Some(flow) = black_box(Flow::<3>::embed(bytes)) {
        black_box((flow.push(point()), flow.pull(point())));
    }
}

struct Sink;

impl Write for Sink {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        black_box(text);
        Ok(())
    }
}
