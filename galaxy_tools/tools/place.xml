<tool id="mlsupertree_place" name="mlsupertree place" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>add new samples to a published phylogeny</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0323</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@PLACE@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees" label="Gene trees with the new samples"/>
        <expand macro="place_inputs"/>
    </inputs>
    <outputs>
        <expand macro="place_outputs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="4">
            <param name="trees" value="wrappers/contaminated.nwk" ftype="txt"/>
            <param name="tree" value="wrappers/published.nwk" ftype="nhx"/>
            <param name="seed" value="3"/>
            <param name="extras" value="placements,report,summary"/>
            <expand macro="assert_output" name="report" ftype="html">
                <has_text text="published.nwk"/>
            </expand>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="^\(\(\(a:1,b:1\):1,\(c:[0-9.]+,d:[0-9.]+\):[0-9.]+\):1,\(\(e:1,"/>
            </expand>
            <expand macro="assert_output" name="placements" ftype="tabular">
                <has_line_matching expression="d\t1\t[0-9.]+\tc\tc\t.*"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="num_samples" value="1"/>
                <has_json_property_with_value property="threads" value="2"/>
                <has_json_property_with_value property="seed" value="3"/>
            </expand>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Adds new samples to a published tree, which keeps its relationships, its root and the distances between
its taxa. Each taxon of the gene trees that the published tree lacks is a new sample.

@HELP_TOOLS@

@HELP_INPUTS@

**Reading the result**

- **Tree with the new samples.** Each is on its likeliest branch. A sample that no gene tree resolves
  against three published taxa is left out, with a warning.
- **Placements.** Each sample's likeliest branches, with their probabilities. The row of ``rank`` 1 is
  the branch that the tree has.
- **Report.** A page about the samples and their places, with a methods paragraph. Download it, unpack
  it, and open it in your browser.
    ]]></help>
    <expand macro="citations"/>
</tool>
