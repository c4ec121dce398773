//! Blurs a PNG or JPEG on the first device:
//!
//!     cargo run --release --example blur -- photo.jpg blurred.png [RADIUS]

use alpaka::prelude::*;
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Red, green, blue and alpha, each from 0 to 1.
type Pixel = [f32; 4];

/// Blurs along one axis. A Gaussian is separable, so two such passes make the whole blur.
#[kernel]
fn blur_along(
    acc: &impl Acc<2>,
    axis: usize,
    weights: View<f32>,
    src: View<Pixel, 2>,
    mut dst: ViewMut<Pixel, 2>,
) {
    let (radius, last) = (weights.len() / 2, src.extents()[axis] - 1);
    for here in acc.elements(dst.extents()) {
        let (mut color, mut alpha) = ([0.0f32; 3], 0.0f32);
        for tap in 0..weights.len() {
            // Beyond the border, the border's pixel repeats.
            let mut there = here;
            there[axis] = (here[axis] + tap).saturating_sub(radius).min(last);
            let pixel = src[there];
            // A pixel counts as much as it is opaque, or the hidden colours would bleed.
            let weight = weights[tap] * pixel[3];
            for channel in 0..3 {
                color[channel] += weight * pixel[channel];
            }
            alpha += weight;
        }
        let scale = if alpha > 0.0 { 1.0 / alpha } else { 0.0 };
        dst[here] = [color[0] * scale, color[1] * scale, color[2] * scale, alpha];
    }
}

/// A bell curve that ends at three standard deviations, and sums to one.
fn gaussian(radius: u16) -> Vec<f32> {
    let (reach, sigma) = (i32::from(radius), f32::from(radius.max(1)) / 3.0);
    let bell = (-reach..=reach).map(|x| (-0.5 * (x as f32 / sigma).powi(2)).exp());
    let total: f32 = bell.clone().sum();
    bell.map(|weight| weight / total).collect()
}

fn blur(device: &Device, picture: &DynamicImage, radius: u16) -> Result<DynamicImage> {
    let mut rgba = picture.to_rgba32f();
    let extents = [rgba.height() as usize, rgba.width() as usize];

    let queue = device.queue()?;
    let weights = queue.upload(&gaussian(radius))?;
    let mut pixels = queue.upload_shaped::<Pixel, 2>(rgba.as_chunks().0, extents)?;
    let mut halfway = queue.zeros(extents)?;
    let spec = FrameSpec::over(extents);
    queue.enqueue(spec, blur_along(1, &weights, &pixels, &mut halfway))?;
    queue.enqueue(spec, blur_along(0, &weights, &halfway, &mut pixels))?;
    rgba.copy_from_slice(queue.download(&pixels)?.as_flattened());

    let blurred = DynamicImage::from(rgba);
    Ok(match picture.color() {
        ColorType::L8 => blurred.into_luma8().into(),
        ColorType::La8 => blurred.into_luma_alpha8().into(),
        ColorType::Rgb8 => blurred.into_rgb8().into(),
        ColorType::Rgba8 => blurred.into_rgba8().into(),
        ColorType::L16 => blurred.into_luma16().into(),
        ColorType::La16 => blurred.into_luma_alpha16().into(),
        ColorType::Rgb16 => blurred.into_rgb16().into(),
        _ => blurred.into_rgba16().into(),
    })
}

/// The picture, turned upright, and its colour profile. The contents tell the format, not the name.
fn read(path: &str) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    let mut decoder = ImageReader::open(path)?
        .with_guessed_format()?
        .into_decoder()?;
    let (orientation, profile) = (decoder.orientation()?, decoder.icc_profile()?);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    // The decoder turns CMYK into RGB, which that profile does not describe.
    Ok((
        picture,
        profile.filter(|profile| profile.get(16..20) != Some(b"CMYK")),
    ))
}

fn encode(
    picture: &DynamicImage,
    profile: Option<Vec<u8>>,
    mut encoder: impl ImageEncoder,
) -> Result<()> {
    if let Some(profile) = profile {
        encoder.set_icc_profile(profile)?;
    }
    Ok(picture.write_with_encoder(encoder)?)
}

fn run(input: &str, output: &str, radius: &str) -> Result<()> {
    let radius = radius
        .parse()
        .map_err(|_| format!("the radius is {radius:?}; give whole pixels, from 0 to 65535"))?;
    let is_jpeg = match ImageFormat::from_path(output) {
        Ok(ImageFormat::Jpeg) => true,
        Ok(ImageFormat::Png) => false,
        _ => return Err(format!("cannot write {output}: end its name in .png or .jpg").into()),
    };
    let (picture, profile) =
        read(input).map_err(|error| format!("cannot read {input}: {error}"))?;
    if is_jpeg && picture.has_alpha() && picture.to_rgba8().pixels().any(|pixel| pixel[3] < 255) {
        return Err(format!(
            "{input} has transparent parts, which a JPEG cannot hold; write a .png"
        )
        .into());
    }

    let device = Any::device(0)?;
    let blurred = blur(&device, &picture, radius)?;

    // In memory first, so that a picture that cannot be encoded leaves an old file whole.
    let mut bytes = Vec::new();
    if is_jpeg {
        encode(
            &blurred,
            profile,
            JpegEncoder::new_with_quality(&mut bytes, 92),
        )?;
    } else {
        encode(&blurred, profile, PngEncoder::new(&mut bytes))?;
    }
    std::fs::write(output, bytes).map_err(|error| format!("cannot write {output}: {error}"))?;
    println!(
        "{output}: {} x {}, blurred on {}",
        blurred.width(),
        blurred.height(),
        device.name()
    );
    Ok(())
}

fn main() -> ExitCode {
    let outcome = match &std::env::args().collect::<Vec<_>>()[..] {
        [_, input, output] => run(input, output, "12"),
        [_, input, output, radius] => run(input, output, radius),
        _ => Err("usage: blur INPUT OUTPUT [RADIUS]".into()),
    };
    if let Err(error) = outcome {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
