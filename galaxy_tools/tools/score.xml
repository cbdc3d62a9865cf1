<tool id="mlsupertree_score" name="mlsupertree score" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>a phylogeny against source trees, with concordance factors</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0325</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@SCORE@]]></command>
    <expand macro="manifest" datasets="trees"/>
    <inputs>
        <expand macro="trees"/>
        <expand macro="score_inputs"/>
    </inputs>
    <outputs>
        <expand macro="score_outputs"/>
    </outputs>
    <tests>
        <!-- NEXUS trees keep their own names -->
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/named.nex" ftype="nex"/>
            <param name="tree" value="wrappers/second_best.nwk" ftype="data"/>
            <param name="keep_lengths" value="true"/>
            <section name="reading">
                <param name="weights" value="inputs/side/weights_plain.txt" ftype="txt"/>
            </section>
            <param name="extras" value="sources,summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="Avora_prima:0.25,"/>
            </expand>
            <expand macro="assert_output" name="sources" ftype="tabular">
                <has_line_matching expression="study1\t8\t5\t5\t0\t0\t.*"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="score" value="6.0"/>
            </expand>
        </test>
        <!-- Weighted quartets of RAxML's and FastTree's trees -->
        <test expect_num_outputs="3">
            <param name="trees" value="inputs/raxml_branchlabels.tre,inputs/fasttree.nwk" ftype="nhx"/>
            <param name="tree" value="wrappers/best.nwk" ftype="txt"/>
            <conditional name="objective">
                <param name="criterion" value="ml"/>
                <conditional name="distance">
                    <param name="metric" value="quartet"/>
                    <param name="weighting" value="support"/>
                </conditional>
            </conditional>
            <param name="extras" value="plot,summary"/>
            <param name="plot_format" value="pdf"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="Fenwa_nigra:[0-9.]+\)0\.9[0-9]*:"/>
            </expand>
            <expand macro="assert_output" name="plot" ftype="pdf">
                <has_size min="5k"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_json_property_with_value property="num_trees" value="10"/>
                <has_json_property_with_text property="metric" text="quartet"/>
                <has_json_property_with_text property="weighting" text="support"/>
            </expand>
        </test>
        <test expect_num_outputs="2">
            <param name="trees" value="inputs/iqtree_ufboot.treefile" ftype="nhx"/>
            <param name="tree" value="wrappers/best.nwk" ftype="txt"/>
            <conditional name="rooting">
                <param name="outgroup" value="Hurvin_longa"/>
            </conditional>
            <section name="dating">
                <param name="calibrations" value="wrappers/calibrations.tsv" ftype="tabular"/>
            </section>
            <param name="extras" value="ages"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text text="Hurvin_longa:50)"/>
            </expand>
            <expand macro="assert_output" name="ages" ftype="tabular">
                <has_line_matching expression="n1\t50\t.*"/>
            </expand>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="trees" value="inputs/base.nwk" ftype="txt"/>
            <param name="tree" value="wrappers/best.nwk" ftype="txt"/>
            <conditional name="rooting">
                <param name="outgroup" value="Avora_primo"/>
            </conditional>
            <expand macro="assert_error" text="Did you mean Avora_prima"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Measures a tree from any program against a set of source trees, with no search. Use it to put
concordance factors on a species tree or a concatenation tree, to score one supertree under another's
criterion, or to draw a tree again.

Taxa that only the tree has are pruned from it. Taxa that only the source trees have are pruned from
them, with a warning, for that score cannot be compared with a complete tree's.

@HELP_TOOLS@

@HELP_INPUTS@

**Reading the result**

- **Score.** It is in the summary. Less is better for distances and mrp. More is better for quartets
  and triplets, which count agreement, and for mrl.
- **Annotated tree.** A branch's label is the probability that it is true, from 0 to 1, and replaces
  the tree's own label. For the share of the deciding source trees that have it, set *Labels of the
  branches* to agreement.
@HELP_TREE_OUTPUTS@

@HELP_CONFLICT@

@HELP_TAXONOMY@

@HELP_DATES@
    ]]></help>
    <expand macro="citations">
        <citation type="doi">10.1093/molbev/msaa106</citation>
    </expand>
</tool>
